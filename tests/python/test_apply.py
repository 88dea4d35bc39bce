import numpy as np
import pytest

import framepipe

IDENTITY = [{"dwt": {"wavelet": "cdf53"}}, "idwt"]


def noise(shape, depth=8):
    return np.random.default_rng(1).integers(0, 2**depth, shape, np.uint8 if depth == 8 else np.uint16)


def box_reference(frames):
    """Of radius 1, with the edges reflected."""
    height, width = frames.shape[1:3]
    padded = np.pad(frames.astype(float), [(0, 0), (1, 1), (1, 1)] + [(0, 0)] * (frames.ndim - 3), "reflect")
    return np.rint(sum(padded[:, y : y + height, x : x + width] for y in range(3) for x in range(3)) / 9)


@pytest.fixture(params=["numpy", "torch", "torch-cuda", "cupy"])
def convert(request, import_framework):
    """To the framework under test and back, checking that the result is of the same kind."""
    name, _, device = request.param.partition("-")
    if request.param in ("torch-cuda", "cupy"):
        request.getfixturevalue("gpu")
    module = import_framework(name)

    def there(array):
        return module.asarray(array, device=device or "cpu") if name == "torch" else module.asarray(array)

    def back(result):
        like = there(np.zeros(1))
        assert (type(result), result.device) == (type(like), like.device)
        return result.cpu().numpy() if name == "torch" else result.get() if name == "cupy" else result

    return there, back


@pytest.mark.parametrize("shape", [(70, 21, 37), (3, 21, 37, 3)])
@pytest.mark.parametrize("depth", [8, 10, 16])
def test_a_filter_gives_the_same_kind_of_array(convert, shape, depth):
    there, back = convert
    frames = noise(shape, depth)
    result = back(framepipe.apply(["box"], there(frames), depth=depth))
    assert result.dtype == frames.dtype
    np.testing.assert_array_equal(result, box_reference(frames))


def test_arrays_need_not_be_contiguous(convert):
    there, back = convert
    frames = noise((4, 3, 20, 30))
    view = there(frames)[::2, :, 1:, ::3].swapaxes(1, 2).swapaxes(2, 3)
    np.testing.assert_array_equal(back(framepipe.apply(IDENTITY, view)), frames[::2, :, 1:, ::3].transpose(0, 2, 3, 1))


def test_levels_are_a_list_and_coefficients_are_floats(convert):
    there, back = convert
    levels = framepipe.apply(
        [{"pyramid": {"sigmas": [1, 2], "octaves": 2}}, "dwt"], there(np.full((2, 32, 48), 7, "u1"))
    )
    assert [tuple(level.shape) for level in levels] == [(2, 32, 48)] * 2 + [(2, 16, 24)] * 2
    assert back(levels[0]).dtype == np.float32
    np.testing.assert_allclose(back(levels[3])[:, 0], [[7] * 3 + [0] * 21] * 2, atol=0.005)
    assert isinstance(framepipe.apply([{"pyramid": {"sigmas": [1]}}], there(noise((1, 4, 4)))), list)


def test_select_gives_fewer_frames_each_time(convert):
    there, back = convert
    frames = noise((25, 16, 16))
    processor = framepipe.Processor([{"select": {"by": "first"}}], fps=10)
    for _ in range(2):
        np.testing.assert_array_equal(back(processor(there(frames))), frames[::10])


def test_a_clip_may_come_in_parts(convert):
    there, back = convert
    frames = noise((25, 16, 16))
    chain = [{"equalize": {"smooth": 1}}, "select"]
    processor = framepipe.Processor(chain, fps=10)
    parts = [back(processor(there(part), more=True)) for part in np.split(frames, 25)]
    with pytest.raises(framepipe.UsageError, match="within a clip"):
        processor(there(frames[:, :8]))
    parts.append(back(processor(there(frames[:0]))))
    np.testing.assert_array_equal(np.concatenate(parts), back(framepipe.apply(chain, there(frames), fps=10)))


def test_a_wrong_chain_is_refused_at_once():
    with pytest.raises(framepipe.UsageError, match="^chain: .*sigma"):
        framepipe.Processor("gaussian: {sigma: -2}")


def test_one_rgb_picture_gets_a_warning(caplog):
    framepipe.apply("box", noise((8, 8, 3)))
    assert "one RGB picture is [1, H, W, 3]" in caplog.text


@pytest.mark.parametrize("depth", [8, 10])
def test_the_range_is_full(depth):
    result = framepipe.apply("equalize", noise((1, 32, 32), depth) // 4 + 50, depth=depth)
    assert (result.min(), result.max()) == (0, 2**depth - 1)


@pytest.mark.parametrize(
    "chain",
    [
        "box",
        "box: {radius: 1}",
        "[box]",
        "- box",
        "box  # a mean",
        "# a mean\nbox: {radius: 1}",
        "# a mean\n- box",
        "\n    - box:\n        radius: 1\n    - gray\n",
        "box:\n  radius: 1",
        {"box": {"radius": 1}},
        ("gray", {"box": None}),
        [{"convolve": {"kernel": np.ones((3, 3))}}],
    ],
)
def test_a_chain_is_written_as_in_a_config(chain):
    frames = noise((2, 9, 9))
    np.testing.assert_array_equal(framepipe.apply(chain, frames), box_reference(frames))


def test_a_processor_follows_the_arrays_format():
    processor = framepipe.Processor("box")
    for shape in [(1, 8, 8), (0, 8, 8), (40, 8, 8), (2, 5, 9, 3), (3, 8, 8)]:
        frames = noise(shape)
        frames.flags.writeable = False
        np.testing.assert_array_equal(processor(frames), box_reference(frames))


@pytest.mark.parametrize(
    ("array", "depth", "error", "text"),
    [
        ([[[1]]], None, TypeError, "NumPy, PyTorch or CuPy array, not list"),
        (np.zeros((1, 4, 4), "float32"), None, TypeError, "uint8 or uint16, not float32"),
        (np.zeros((1, 4, 4), ">u2"), None, TypeError, "uint8 or uint16, not >u2"),
        (np.zeros((4, 4), "uint8"), None, ValueError, r"not \[4, 4\]"),
        (np.zeros((1, 4, 4, 4), "uint8"), None, ValueError, r"not \[1, 4, 4, 4\]"),
        (np.zeros((1, 0, 4), "uint8"), None, ValueError, "4x0"),
        (np.zeros((1, 4, 4), "uint8"), 10, ValueError, "depth must be 8 for uint8"),
    ],
)
def test_other_arrays_are_refused(array, depth, error, text):
    with pytest.raises(error, match=text):
        framepipe.apply("box", array, depth=depth)


def test_work_on_a_gpu_follows_the_current_stream(gpu, import_framework):
    torch = import_framework("torch")
    frames = noise((64, 540, 960))
    expected = framepipe.apply("box", frames)
    processor = framepipe.Processor(["box", *IDENTITY * 8])
    source = torch.asarray(frames, device="cuda")
    late = torch.zeros_like(source)
    processor(late)  # so that no allocation, which waits for the whole GPU, hides a missing wait
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        late.copy_(source)
        result = processor(late).clone()
        late.zero_()
    torch.cuda.synchronize()
    np.testing.assert_array_equal(result.cpu().numpy(), expected)
