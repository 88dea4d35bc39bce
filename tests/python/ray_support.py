"""Runs `framepipe-ray` as a user does, and watches what it starts."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

Value = TypeVar("Value")

PATIENCE_SECONDS = 120  # only a broken test waits this long


def wait_for(condition: Callable[[], Value | None], what: str) -> Value:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


def tree(folder: Path) -> dict[str, bytes]:
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def _psutil() -> Any:
    """Ray's own copy, found without importing Ray, which must wait for its environment."""
    ray = find_spec("ray")
    assert ray and ray.origin
    if (folder := str(Path(ray.origin).with_name("thirdparty_files"))) not in sys.path:
        sys.path.append(folder)
    return import_module("psutil")


def descendants(pid: int) -> list[Any]:
    return _psutil().Process(pid).children(recursive=True)


def is_alive(process: Any) -> bool:
    with suppress(_psutil().NoSuchProcess):
        return bool(process.status() != "zombie")
    return False


def writer_of(path: Path) -> Any:
    """Waits for a process that this one started, by way of any others, to have `path` open."""

    def find() -> Any:
        for process in descendants(os.getpid()):
            with suppress(_psutil().Error):
                if str(path.resolve()) in (file.path for file in process.open_files()):
                    return process
        return None

    return wait_for(find, f"a writer of {path}")


class Command:
    """`framepipe-ray --stats -`, in a process group of its own, as a shell would start it."""

    def __init__(self, folder: Path, *arguments: str | Path, environment: dict[str, str] | None = None) -> None:
        streams = Path(tempfile.mkdtemp(dir=folder.parent))
        self._output, self._errors = streams / "stdout", streams / "stderr"
        with self._output.open("wb") as output, self._errors.open("wb") as errors:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "framepipe.ray", "--stats", "-", *arguments],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                process_group=0,
            )

    def __enter__(self) -> "Command":
        return self

    def __exit__(self, *_: object) -> None:
        if self.process.poll() is None:
            self.signal_group(signal.SIGKILL)
            self.process.wait()
        print(self.messages)  # which pytest shows if the test fails

    def signal_group(self, number: int) -> None:
        os.killpg(self.process.pid, number)

    def wait(self) -> int:
        return self.process.wait(PATIENCE_SECONDS)

    @property
    def messages(self) -> str:
        return self._errors.read_text(errors="replace")

    def records(self, kind: str) -> list[dict[str, Any]]:
        records = map(json.loads, self._output.read_text().splitlines())
        return sorted((record for record in records if record["type"] == kind), key=lambda record: record["input"])

    @property
    def statuses(self) -> list[tuple[str, str]]:
        return [(Path(summary["input"]).name, summary["status"]) for summary in self.records("summary")]


def run(folder: Path, *arguments: str | Path, environment: dict[str, str] | None = None) -> Command:
    with Command(folder, *arguments, environment=environment) as command:
        command.wait()
    return command
