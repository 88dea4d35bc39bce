"""`framepipe-ray` on a cluster of two working nodes, against the program on its own."""

import fcntl
import json
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pytest
from ray_support import Command, run, tree, wait_for, writer_of

from framepipe.ray.cluster import private_environment

pytestmark = pytest.mark.skipif(not find_spec("ray"), reason="Ray is not installed")

CONFIG = """
chain: [equalize]
outputs:
  - path: "{stem}.y4m"
  - path: "{stem}.mp4"
  - path: "{stem}_{frame}.png"
"""
JOB = ("job.yaml", "flights", "--backend", "cpu", "--threads", "1")
ALL_OK = [("a.mp4", "ok"), ("b.mp4", "ok"), ("c.mp4", "ok")]
FRAMES = 12
MIDDLE_IMAGE = f"a_{FRAMES // 2:06}.png"


def make_flight(make_clip: Any, path: Path, seed: int) -> None:
    """A small clip with sound and a sidecar. Each `seed` gives another picture."""
    sound = ("-filter_complex", f"sine=duration={FRAMES / 30}")
    make_clip(path, FRAMES, options=(*sound, "-vf", f"hue=h={40 * seed}", "-c:v", "mpeg4", "-movflags", "+faststart"))
    path.with_suffix(".SRT").write_text(f"1\n00:00:00,000 --> 00:00:00,400\n[latitude: 47.{seed}] [longitude: 8.5]\n")


@pytest.fixture(scope="module")
def cluster() -> Iterator[Any]:
    # Not under pytest's folder, whose long name would not fit in the addresses of Ray's sockets.
    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
        for name, value in (private_environment(Path(home)) | {"RAY_TMPDIR": home}).items():
            patch.setenv(name, value)
        patch.delenv("RAY_ADDRESS", raising=False)
        from ray.cluster_utils import Cluster

        nodes = Cluster()
        try:
            notice_deaths_soon = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 200}
            nodes.add_node(num_cpus=0, include_dashboard=False, _system_config=notice_deaths_soon)
            nodes.add_node()
            nodes.add_node()
            yield nodes
        finally:
            nodes.shutdown()


@pytest.fixture
def folder(tmp_path: Path, make_clip: Any, cluster: Any) -> Path:
    """Commands that run here find the cluster as they would one that `ray start` began."""
    (tmp_path / "job.yaml").write_text(CONFIG)
    for seed, name in enumerate(["a.mp4", "b.mp4", "day 2/c.mp4"], 1):
        make_flight(make_clip, tmp_path / "flights" / name, seed)
    return tmp_path


def run_alone(program: str, folder: Path, *arguments: str) -> list[dict[str, Any]]:
    """Leaves the program's outputs in `alone`, and returns its records."""
    command = [program, "run", *arguments, "--output-dir", "out", "--stats", "-"]
    lines = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    (folder / "out").rename(folder / "alone")
    return sorted(map(json.loads, lines), key=lambda record: record["input"])


def assert_same(command: Command, alone: list[dict[str, Any]], folder: Path) -> None:
    def facts(record: dict[str, Any]) -> tuple[Any, ...]:
        keys = ("input", "status", "error", "first_frame", "frames", "outputs", "dropped_streams")
        return list(record), *(record.get(key) for key in keys)

    assert tree(folder / "out") == tree(folder / "alone")
    for kind in ("summary", "batch"):
        assert list(map(facts, command.records(kind))) == [facts(record) for record in alone if record["type"] == kind]


def start_held(folder: Path, name: str, *arguments: str) -> Command:
    """Starts a run in which the output `name` is a pipe with no reader, so its worker can get no further."""
    (folder / "out").mkdir(exist_ok=True)
    os.mkfifo(folder / "out" / name)
    return Command(folder, *arguments, "--output-dir", "out")


def worker_in_mid_file(out: Path) -> Any:
    """The worker that is held at the middle image of a.mp4."""
    wait_for((out / f"a_{FRAMES // 2 - 1:06}.png").exists, "the image before the middle one")
    assert not (out / f"a_{FRAMES // 2 + 1:06}.png").exists()
    return writer_of(out / "a_frames.partial.csv")


def freeze_and_free(worker: Any, pipe: Path) -> None:
    """Frees the pipe's name for the next attempt, with no chance for this one to go on."""
    worker.suspend()
    pipe.unlink()


def test_killing_a_worker_in_mid_file_gives_every_output_once(program: str, folder: Path) -> None:
    alone = run_alone(program, folder, *JOB)
    with start_held(folder, MIDDLE_IMAGE, *JOB) as command:
        worker = worker_in_mid_file(folder / "out")
        freeze_and_free(worker, folder / "out" / MIDDLE_IMAGE)
        worker.kill()
        assert command.wait() == 0
    assert command.statuses == ALL_OK
    assert_same(command, alone, folder)
    assert command.messages.count("warning: flights/a.mp4: its worker died") == 1
    assert f"3 inputs: 3 ok; {3 * FRAMES} frames" in command.messages


@pytest.mark.parametrize("existing", [(), ("--overwrite",), ("--skip-existing",)])
def test_outputs_that_a_dead_worker_finished_are_in_the_summary(
    program: str, folder: Path, existing: tuple[str, ...]
) -> None:
    out = folder / "out"
    job = ("job.yaml", "flights/a.mp4", *JOB[2:], *existing)

    def leave_earlier_table() -> None:
        out.mkdir()
        if existing:
            (out / "a_frames.csv").write_text("from an earlier run")

    leave_earlier_table()
    alone = run_alone(program, folder, *job)
    leave_earlier_table()
    with start_held(folder, "a.SRT", *job) as command:  # which only the MP4 waits for
        worker = writer_of(out / "a.partial.mp4")
        freeze_and_free(worker, out / "a.SRT")
        (out / "a.partial.y4m").rename(out / "a.y4m")  # as if it died between two renames
        worker.kill()
        assert command.wait() == 0
    assert_same(command, alone, folder)
    assert ((out / "a_frames.csv").read_text() == "from an earlier run") == ("--skip-existing" in existing)


def test_a_retry_waits_for_a_lock_that_outlives_its_worker(program: str, folder: Path) -> None:
    out = folder / "out"
    alone = run_alone(program, folder, *JOB)
    with start_held(folder, MIDDLE_IMAGE, *JOB) as command:
        worker = worker_in_mid_file(out)
        freeze_and_free(worker, out / MIDDLE_IMAGE)
        (out / "a_frames.partial.csv").unlink()
        with (out / "a_frames.partial.csv").open("w") as locked:
            fcntl.flock(locked, fcntl.LOCK_EX)
            (out / "a.partial.y4m").touch()
            worker.kill()
            wait_for(lambda: not (out / "a.partial.y4m").exists(), "an attempt to fail, and clear up")
        assert command.wait() == 0
    assert_same(command, alone, folder)


def test_an_input_that_outlasts_its_retries_fails_alone(folder: Path) -> None:
    with start_held(folder, MIDDLE_IMAGE, *JOB, "--retries", "0") as command:
        worker_in_mid_file(folder / "out").kill()
        assert command.wait() == 1
    assert command.statuses == [("a.mp4", "failed"), *ALL_OK[1:]]
    assert "error: flights/a.mp4: its worker died once" in command.messages


def test_a_node_that_joins_takes_over_from_lost_ones(program: str, folder: Path, cluster: Any) -> None:
    alone = run_alone(program, folder, *JOB)
    with start_held(folder, MIDDLE_IMAGE, *JOB) as command:
        worker = worker_in_mid_file(folder / "out")
        freeze_and_free(worker, folder / "out" / MIDDLE_IMAGE)
        lost = list(cluster.worker_nodes)
        cluster.add_node()
        for node in lost:
            cluster.remove_node(node, allow_graceful=False)
        with suppress(ProcessLookupError):
            os.kill(worker.pid, signal.SIGKILL)  # being frozen, it cannot follow its node
        cluster.add_node()
        assert command.wait() == 0
    assert_same(command, alone, folder)
    assert "is gone; the rest go on without it" in command.messages


def test_resuming_makes_only_what_is_missing(program: str, folder: Path, cluster: Any) -> None:
    out = folder / "out"
    run_alone(program, folder, *JOB)
    shutil.copytree(folder / "alone", out)
    (out / "b.mp4").rename(out / "b.partial.mp4")
    (out / "day 2/c_frames.csv").unlink()
    kept = {name: (out / name).stat().st_ino for name in ("a.mp4", "b.y4m", "day 2/c.mp4")}

    command = run(folder, *JOB, "--output-dir", "out", "--skip-existing", "--address", cluster.address)
    assert command.wait() == 0
    assert command.statuses == [("a.mp4", "skipped"), *ALL_OK[1:]]
    assert tree(out) == tree(folder / "alone")
    assert kept == {name: (out / name).stat().st_ino for name in kept}


def test_bad_inputs_are_tried_once_and_do_not_stop_the_rest(program: str, folder: Path) -> None:
    (folder / "flights/bad\x1b.mp4").write_text("not a video")
    job = (*JOB, "missing.mp4")
    alone = run_alone(program, folder, *job)
    command = run(folder, *job, "--output-dir", "out")
    assert command.wait() == 1
    assert_same(command, alone, folder)
    assert "5 inputs: 3 ok, 2 failed" in command.messages
    assert command.messages.count("error: ") == 2
    assert "died" not in command.messages
    assert "\x1b" not in command.messages


def test_relative_paths_and_warnings_cross_the_cluster(program: str, folder: Path, cluster: Any) -> None:
    (folder / "invert.cube").write_text("LUT_1D_SIZE 2\n1 1 1\n0 0 0\n")
    (folder / "job.yaml").write_text("chain: [lut]")
    whole = (folder / "flights/b.mp4").read_bytes()
    (folder / "flights/b.mp4").write_bytes(whole[: len(whole) * 3 // 4])
    job = (*JOB, "--set", "lut.file=invert.cube", "--start", "0:00.1", "-o", "{stem}.y4m", "-q")
    alone = run_alone(program, folder, *job)

    command = run(folder, *job, "--output-dir", "out", environment=os.environ | {"RAY_ADDRESS": cluster.address})
    assert command.wait() == 3
    assert_same(command, alone, folder)
    assert all(line.startswith("warning: ") for line in command.messages.splitlines())
    assert "out/a.y4m: dropped audio" in command.messages
    assert command.messages.count("frames can be read") == 1


def test_a_config_that_does_not_suit_the_only_input_is_a_usage_error(folder: Path) -> None:
    (folder / "job.yaml").write_text("chain: [{crop: {x: 5000, y: 0, width: 16, height: 16}}]")
    command = run(folder, "job.yaml", "flights/a.mp4")
    assert command.wait() == 2
    assert command.statuses == [("a.mp4", "failed")]


def test_with_no_worker_every_input_fails(folder: Path) -> None:
    command = run(folder, "job.yaml", "flights", "--backend", "cuda")
    assert command.wait() == 1
    assert [summary["error"] for summary in command.records("summary")] == 3 * [
        "the cluster has no worker that can process it"
    ]
