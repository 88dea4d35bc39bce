"""`framepipe-ray` with no cluster running: its usage errors, and the private cluster that it starts."""

import json
import os
import re
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pytest
from ray_support import Command, descendants, is_alive, run, tree, wait_for

import framepipe
from framepipe.ray.arguments import parse
from framepipe.ray.cluster import Share, share_node

pytestmark = pytest.mark.skipif(not find_spec("ray"), reason="Ray is not installed")


@pytest.fixture
def folder(tmp_path: Path, clip: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[Path]:
    shutil.copy(clip, tmp_path / "a.mp4")
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    with tempfile.TemporaryDirectory() as short_path:  # where Ray finds no cluster, and puts its sockets
        monkeypatch.setenv("RAY_TMPDIR", short_path)
        yield tmp_path


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("blur", "INPUT is required"),
        ("blur a.mp4 --device 1", "unrecognized arguments: --device"),
        ("blur a.mp4 --retries -1", "not a whole number"),
        ("blur a.mp4 --overwrite --skip-existing", "not allowed with"),
        ("blur a.mp4 --set sigma", "write KEY=VALUE"),
        ("blur a.mp4 --backend cdua", "cdua"),
        ("blur a.mp4 --start soon", "soon"),
        ("blur a.mp4 --frames 99999999999999999999", "frames"),
        ("blru a.mp4", "blru"),
        ("blur a.mp4 ./a.mp4", "would both be written"),
        ("blur a.mp4 -o taken.mp4", "already exists"),
        ("blur -", "is a stream"),
        ("blur a.mp4 -o - --stats records", "is a stream"),
        ("blur a.mp4 --stats a.mp4", "would replace a.mp4"),
        ("blur a.mp4 --stats taken.mp4 --overwrite", "would replace taken.mp4"),
        ("blur a.mp4 -o tcp://127.0.0.1:9/live.ts", "is an address"),
        ("blur a.mp4 --stats a_blur.mp4", "would both be written"),
        ("blur a.mp4 --address ray://127.0.0.1:10001", "HOST:PORT"),
    ],
)
def test_usage_errors_change_nothing(folder: Path, arguments: str, message: str) -> None:
    (folder / "taken.mp4").write_text("taken")
    before = tree(folder)
    command = run(folder, *arguments.split())
    assert command.wait() == 2
    assert command.messages.startswith("error: ")
    assert message in command.messages
    assert tree(folder) == before


def test_it_takes_the_options_of_the_program(folder: Path, program: str) -> None:
    def options(*command: str) -> set[str]:
        text = subprocess.run([*command, "--help"], check=True, capture_output=True, text=True).stdout
        return set(re.findall(r"^  (?:-\w(?: \w+)?, ?)?(--[a-z-]+)", text, re.MULTILINE))

    ours, programs = options(sys.executable, "-m", "framepipe.ray"), options(program, "run")
    assert ours - programs == {"--address", "--retries", "--version"}
    assert programs - ours == {"--device", "--jobs", "--report"}


def test_the_last_value_counts_and_a_setting_wins_over_set() -> None:
    line = "blur a.mp4 --frames 0 --backend CPU --set backend=cuda --frames 2 --set batch=2"
    job = parse(line.split()).job
    assert job.flags == [("--set", "backend=cuda"), ("--set", "batch=2"), ("--backend", "CPU"), ("--frames", "2")]
    assert job.backend == "cpu"


def test_an_address_with_no_cluster_fails_at_once(folder: Path) -> None:
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        command = run(folder, "blur", "a.mp4", "--address", f"127.0.0.1:{deaf.getsockname()[1]}")
    assert command.wait() == 1
    assert command.messages.startswith("error: no Ray cluster answers at 127.0.0.1:")


def test_without_ray_it_says_how_to_install_it(folder: Path) -> None:
    script = "import sys; sys.modules['ray'] = None; from framepipe.ray.cli import main; sys.exit(main())"
    result = subprocess.run([sys.executable, "-c", script, "blur", "a.mp4"], cwd=folder, capture_output=True, text=True)
    assert result.returncode == 1
    assert "pip install 'framepipe[ray]'" in result.stderr


def test_a_finished_run_resumes_without_a_cluster(folder: Path) -> None:
    (folder / "a_blur.mp4").write_text("finished")
    (folder / "run.jsonl").write_text('{"type":"summary"}\n')
    command = run(folder, "blur", "--skip-existing", "--stats", "run.jsonl", "--", "a.mp4")
    assert command.wait() == 0
    assert command.messages.splitlines()[:2] == [
        "input  status   frames  seconds  fps  back end  result",
        "a.mp4  skipped  0       0.00     0.0",
    ]
    assert command.messages.splitlines()[2].startswith("1 input: 1 skipped; 0 frames in ")
    assert "cluster" not in command.messages
    expected = framepipe.run("blur", folder / "a.mp4", output_dir=folder, skip_existing=True)
    assert json.loads((folder / "run.jsonl").read_text()) == expected | {"input": "a.mp4", "seconds": 0}


@pytest.mark.parametrize(
    ("resources", "backend", "shares"),
    [
        ({"CPU": 16, "GPU": 3}, "auto", 3 * [Share(cores=5, gpus=1)]),
        ({"CPU": 16, "GPU": 3}, "cpu", [Share(cores=16, gpus=0)]),
        ({"CPU": 16}, "auto", [Share(cores=16, gpus=0)]),
        ({"CPU": 16}, "cuda", []),
        ({}, "auto", []),
    ],
)
def test_a_node_has_a_worker_for_each_gpu_or_else_one(
    resources: dict[str, float], backend: str, shares: list[Share]
) -> None:
    assert share_node(resources, backend) == shares


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_private_cluster_keeps_to_this_machine_and_stops_cleanly(folder: Path, make_clip: Any, number: int) -> None:
    (folder / "a.mp4").rename(folder / "b.mp4")
    make_clip(folder / "a.mp4", frames=3000)
    slow = "[{resize: {width: 1920}}, denoise, {resize: {width: 96}}]"
    (folder / "job.yaml").write_text(f"{{chain: {slow}, outputs: [path: '{{stem}}.y4m', path: '{{stem}}.png']}}")
    arguments = ("job.yaml", "a.mp4", "b.mp4", "--output-dir", "out", "--backend", "cpu", "--threads", "1")

    with socket.create_server(("127.0.0.1", 0)) as proxy:  # which would get any request for the web
        url = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        environment = os.environ | {"http_proxy": url, "https_proxy": url, "no_proxy": "127.0.0.1"}
        with Command(folder, *arguments, environment=environment) as command:
            wait_for((folder / "out/a_000000.png").exists, "the first frame")
            processes = descendants(command.process.pid)
            sockets = [each for process in processes for each in process.net_connections()]
            command.signal_group(number)
            assert command.wait() == 128 + number
        assert select.select([proxy], [], [], 0)[0] == []

    assert any(each.status == "LISTEN" for each in sockets)
    assert {end.ip.removeprefix("::ffff:") for each in sockets for end in (each.laddr, each.raddr) if end} == {
        "127.0.0.1"
    }
    wait_for(lambda: not any(map(is_alive, processes)), "the cluster to end")

    assert command.statuses == [("a.mp4", "interrupted"), ("b.mp4", "interrupted")]
    partial = command.records("summary")[0]["outputs"][0]
    assert partial["path"] == "out/a.partial.y4m"
    assert framepipe.run({}, folder / partial["path"], no_output=True)["frames"] == partial["frames"]
    assert not (folder / "out/a.y4m").exists()


def test_a_gpu_gets_a_worker(folder: Path, make_clip: Any, gpu: None) -> None:
    make_clip(folder / "b.mp4", size="640x360")
    command = run(folder, "equalize", "a.mp4", "b.mp4", "-o", "{stem}.y4m", "--output-dir", "out")
    assert command.wait() == 0
    assert [(summary["backend"], summary["frames"]) for summary in command.records("summary")] == 2 * [("cuda", 30)]
    framepipe.run("equalize", [folder / "a.mp4", folder / "b.mp4"], output="{stem}.y4m", output_dir=folder / "alone")
    assert tree(folder / "out") == tree(folder / "alone")
