import gc
from fractions import Fraction

import numpy as np
import pytest

import framepipe

ON_CPU = {"backend": "cpu"}
CHAIN = ["equalize", {"gaussian": {"sigma": 2}}]


def written_by_run(chain, clip, folder, backend):
    framepipe.run({"chain": chain}, clip, output=folder / "expected.npy", overwrite=True, set={"backend": backend})
    return np.load(folder / "expected.npy")


def test_planes_are_what_run_writes_and_outlive_everything_else(clip, tmp_path):
    luma = [np.from_dlpack(batch.planes[0]) for batch in framepipe.batches(clip, CHAIN, 4, set=ON_CPU)]
    gc.collect()
    assert [len(part) for part in luma] == [4] * 7 + [2]
    assert all(part.flags.c_contiguous for part in luma)
    np.testing.assert_array_equal(np.concatenate(luma), written_by_run(CHAIN, clip, tmp_path, "cpu"))


def test_a_batch_describes_its_frames(clip):
    frames = framepipe.batches(clip, batch=16, start=0.5, frames=3, set=ON_CPU)
    (batch,) = frames
    assert [np.from_dlpack(plane).shape for plane in batch.planes] == [(3, 64, 96), (3, 32, 48), (3, 32, 48)]
    assert [(plane.shape, plane.dtype) for plane in batch.planes] == [
        (np.asarray(p).shape, "uint8") for p in batch.planes
    ]
    assert (len(batch), batch.level, batch.index, batch.rgb) == (3, 0, [15, 16, 17], None)
    assert [pts * batch.time_base for pts in batch.pts] == [0, Fraction(1, 30), Fraction(2, 30)]
    assert batch.seconds == pytest.approx([15 / 30, 16 / 30, 17 / 30])
    assert (batch.pixel_format, batch.depth, batch.full_range, batch.rotation) == ("yuv420p", 8, False, 0)
    assert (frames.summary["status"], frames.summary["frames"], frames.summary["outputs"]) == ("ok", 3, [])


@pytest.mark.parametrize("pixel_format", ["rgb24", "rgb48"])
def test_rgb_is_one_array_for_a_model(clip, tmp_path, pixel_format):
    chain = [{"resize": {"width": 50}}, {"format": {"pixel_format": pixel_format}}]
    (batch,) = framepipe.batches(clip, chain, 30, set=ON_CPU)
    rgb = np.from_dlpack(batch.rgb)
    assert rgb.flags.c_contiguous
    assert (batch.rgb.shape, batch.rgb.dtype, batch.pixel_format[:4]) == (rgb.shape, rgb.dtype, "rgbp")
    np.testing.assert_array_equal(rgb.transpose(0, 2, 3, 1), written_by_run(chain, clip, tmp_path, "cpu"))
    np.testing.assert_array_equal(np.from_dlpack(batch.planes[2]), rgb[:, 2])


def test_a_preset_gives_its_levels_in_turn(clip):
    batches = list(framepipe.batches(clip, config="full", batch=20, set=ON_CPU))
    assert [(batch.level, len(batch)) for batch in batches] == [(level, n) for n in (20, 10) for level in range(5)]
    assert np.from_dlpack(batches[0].planes[0]).dtype == np.float32


def test_a_photo_takes_the_memory_of_one_frame(make_clip, tmp_path):
    photo = make_clip(tmp_path / "photo.png", 1, "640x480", ())
    (batch,) = framepipe.batches(photo, batch=1000, set={"max_memory": "32M", **ON_CPU})
    assert batch.rgb.shape == (1, 3, 480, 640)


def test_closing_ends_the_frames(clip):
    with framepipe.batches(clip, batch=1, set=ON_CPU) as frames:
        first = next(frames)
    assert list(frames) == []
    assert np.from_dlpack(first.planes[0]).any()


def test_errors_come_from_the_call(clip):
    with pytest.raises(framepipe.Error, match="No such file"):
        framepipe.batches("none.mp4")
    with pytest.raises(framepipe.UsageError, match="gaussian"):
        framepipe.batches(clip, ["gausian"])
    with pytest.raises(framepipe.UsageError, match="excludes"):
        framepipe.batches(clip, [], config="blur")


def test_a_failure_comes_from_the_loop(clip):
    frames = framepipe.batches(clip, {"resize": {"width": 1024}}, 1, set={"max_memory": "16M", **ON_CPU})
    with pytest.raises(framepipe.OutOfMemoryError, match="16 MiB"):
        list(frames)
    assert list(frames) == []


@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_a_gpu_framework_takes_planes_with_no_copy(gpu, clip, tmp_path, name, import_framework):
    framework = import_framework(name)
    parts = []
    for batch in framepipe.batches(clip, CHAIN, 8):
        assert batch.planes[0].__dlpack_device__() == (2, 0)
        luma, again = (framework.from_dlpack(batch.planes[0]) for _ in range(2))
        parts.append(luma.tolist())
        luma[0, 0, 0] ^= 255
        assert int(again[0, 0, 0]) == parts[-1][0][0][0] ^ 255
    np.testing.assert_array_equal(np.concatenate(parts), written_by_run(CHAIN, clip, tmp_path, "cuda"))


def test_memory_is_not_reused_under_work_that_the_caller_has_queued(gpu, make_clip, tmp_path, import_framework):
    torch = import_framework("torch")
    clip = make_clip(tmp_path / "long.mp4", 120)
    copies = torch.empty((120, 64, 96), dtype=torch.uint8, device="cuda")
    addresses = set()
    for batch in framepipe.batches(clip, batch=2):
        luma = torch.from_dlpack(batch.planes[0])
        addresses.add(luma.data_ptr())
        with torch.cuda.stream(torch.cuda.Stream()):  # which DLPack never told us of
            torch.cuda._sleep(60_000_000)
            copies[batch.index[0] : batch.index[-1] + 1] = luma
    torch.cuda.synchronize()
    assert len(addresses) < 10
    np.testing.assert_array_equal(copies.cpu().numpy(), written_by_run([], clip, tmp_path, "cuda"))
