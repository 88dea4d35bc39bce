import logging
import os
import pickle
import shutil
import subprocess
import threading
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import framepipe
from framepipe import _records


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_preset_a_file_and_a_dict_give_what_the_program_gives(program, clip):
    subprocess.run([program, "run", "blur", clip, "-o", "program.npy", "--set", "gaussian.sigma=3"], check=True)
    Path("own.yaml").write_text("chain: [gaussian: {sigma: 3}]")
    framepipe.run("blur", clip, output="preset.npy", set={"gaussian.sigma": 3})
    framepipe.run(Path("own.yaml"), str(clip), output=Path("file.npy"))
    framepipe.run({"chain": [{"gaussian": {"sigma": np.float32(3)}}], "outputs": [{"path": Path("dict.npy")}]}, clip)
    for name in ("preset", "file", "dict"):
        assert Path(f"{name}.npy").read_bytes() == Path("program.npy").read_bytes()


def test_a_stage_is_a_config_and_more_can_be_added(clip):
    framepipe.run({"chain": ["box", "gray", {"resize": {"width": 32}}]}, clip, output="whole.npy")
    framepipe.run("box", clip, output="list.npy", add=["gray", {"resize": {"width": 32}}])
    assert Path("list.npy").read_bytes() == Path("whole.npy").read_bytes()
    with framepipe.batches(clip, config="box", add="resize: {width: 32}") as batches:
        assert next(batches).planes[0].shape[2] == 32


def test_records_have_the_fields_that_their_types_name(clip):
    records = []
    summary = framepipe.run(
        "equalize", clip, output_dir="out", start="0:00.5", set={"batch": 4}, on_batch=records.append
    )
    assert summary.keys() == framepipe.Summary.__annotations__.keys()
    assert (summary["status"], summary["frames"]) == ("ok", 15)
    assert summary["outputs"][0]["path"] == "out/flight_equalize.mp4"
    assert _records.Output.__required_keys__ <= summary["outputs"][0].keys() <= _records.Output.__annotations__.keys()
    assert [record["frames"] for record in records] == [4, 4, 4, 3]
    assert records[0].keys() == framepipe.BatchRecord.__annotations__.keys()
    assert records[0]["stages"][0].keys() == _records.StageTime.__annotations__.keys()


def test_an_existing_output_is_refused_skipped_or_replaced(clip):
    Path("out.npy").write_text("mine")
    with pytest.raises(framepipe.UsageError, match="exists"):
        framepipe.run("blur", clip, output="out.npy")
    assert framepipe.run("blur", clip, output="out.npy", skip_existing=True)["status"] == "skipped"
    assert Path("out.npy").read_text() == "mine"
    framepipe.run("blur", clip, output="out.npy", overwrite=True, frames=2)
    assert np.load("out.npy").shape == (2, 64, 96)


def test_one_failure_is_raised_after_the_rest_are_done(clip):
    Path("bad.mp4").write_text("no video")
    with pytest.raises(framepipe.Error, match="bad.mp4") as raised:
        framepipe.run("blur", ["bad.mp4", clip])
    assert [summary["status"] for summary in raised.value.summaries] == ["failed", "ok"]
    assert pickle.loads(pickle.dumps(raised.value)).summaries == raised.value.summaries
    assert Path("flight_blur.mp4").exists()


def test_a_folder_gives_a_list_and_splits_into_parts(clip):
    Path("card/day").mkdir(parents=True)
    for name in ("card/a.mp4", "card/day/a.mp4"):
        shutil.copy(clip, name)
    parts = framepipe.split_run("blur", "card", output_dir="out")
    assert [part.outputs for part in parts] == [["out/a_blur.mp4"], ["out/day/a_blur.mp4"]]
    assert not Path("out").exists()
    framepipe.run("blur", parts[1].input, output_dir=parts[1].output_dir)
    with pytest.raises(framepipe.UsageError, match=r"in a list: \['card'\]"):
        framepipe.run("blur", "card")
    summaries = framepipe.run("blur", ["card"], output_dir="out", skip_existing=True)
    assert [summary["status"] for summary in summaries] == ["ok", "skipped"]


@pytest.mark.parametrize("config", ["wrong.yaml", "blur"])
def test_errors_carry_the_programs_message(program, config):
    Path("wrong.yaml").write_text("chain:\n  - gausian\n")
    printed = subprocess.run([program, "run", "-q", config, "none.mp4"], capture_output=True, text=True).stderr
    with pytest.raises(framepipe.Error) as raised:
        framepipe.run(config, "none.mp4")
    assert printed == f"error: {raised.value}\n"


@pytest.mark.parametrize(
    ("options", "error", "text"),
    [
        ({"start": -1}, framepipe.UsageError, "start"),
        ({"start": "soon"}, framepipe.UsageError, "'soon' is not a time"),
        ({"fps": float("nan")}, framepipe.UsageError, "fps"),
        ({"frames": 0}, framepipe.UsageError, "frames"),
        ({"frames": 10**20}, framepipe.UsageError, "frames"),
        ({"frames": 1.5}, TypeError, "integer"),
        ({"output": "a\0.mp4"}, framepipe.UsageError, "null character"),
        ({"overwrite": True, "skip_existing": True}, framepipe.UsageError, "excludes"),
        ({"outdir": "x"}, TypeError, "unknown option 'outdir'"),
        ({"set": ["batch=1"]}, TypeError, "set is a dict"),
        ({"set": {"max_memory": "1k"}}, framepipe.OutOfMemoryError, "max-memory"),
    ],
)
def test_wrong_options_are_named(clip, options, error, text):
    with pytest.raises(error, match=text):
        framepipe.run("blur", clip, **options)
    assert not list(Path().iterdir())


def test_names_need_not_be_utf8(clip):
    name = os.fsdecode(b"caf\xe9 \xf0\x9f\x9a\x81.mp4")
    with pytest.raises(framepipe.Error, match=name):
        framepipe.run("blur", name)
    shutil.copy(clip, name)
    summary = framepipe.run({"outputs": [{"path": "{stem} \N{HELICOPTER}.npy"}]}, name)
    assert (summary["input"], summary["outputs"][0]["path"]) == (name, name[:-4] + " \N{HELICOPTER}.npy")
    assert Path(summary["outputs"][0]["path"]).exists()


def test_damage_is_returned_and_logged(make_clip, caplog):
    whole = make_clip(Path("cut.mp4"), 60, options=("-g", "10", "-movflags", "faststart")).read_bytes()
    Path("cut.mp4").write_bytes(whole[: len(whole) * 2 // 3])
    with caplog.at_level(logging.WARNING, "framepipe"):
        summary = framepipe.run("blur", "cut.mp4", output="out.npy")
    assert summary["status"] == "damaged"
    assert 0 < summary["frames"] < 60
    assert caplog.messages[-1] == f"cut.mp4: {summary['error']}"


def test_warnings_go_to_logging_and_not_to_standard_error(clip, caplog, capfd):
    framepipe.run({"chain": [{"format": {"pixel_format": "rgb24"}}]}, clip, output="out.y4m")
    assert [record.levelname for record in caplog.records if "4:4:4" in record.message] == ["WARNING"]
    assert capfd.readouterr().err == ""


def test_a_set_stop_ends_the_run(clip):
    stop = threading.Event()
    stop.set()
    assert framepipe.run("blur", clip, stop=stop)["status"] == "interrupted"
    assert not list(Path().iterdir())


def test_stop_is_looked_at_before_each_record(clip):
    events = []
    stop = SimpleNamespace(is_set=lambda: events.append("looked"))
    framepipe.run("blur", clip, no_output=True, set={"batch": 1}, stop=stop, on_batch=events.append)
    assert [earlier for earlier, later in pairwise(events) if later != "looked"] == ["looked"] * 30


def test_runs_on_several_threads_agree(clip):
    threads = [
        threading.Thread(target=framepipe.run, args=("enhance", clip), kwargs={"output": f"{i}.npy"}) for i in range(3)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len({Path(f"{i}.npy").read_bytes() for i in range(3)}) == 1


def test_the_version_is_the_programs(program):
    assert subprocess.check_output([program, "--version"], text=True) == f"framepipe {framepipe.__version__}\n"
