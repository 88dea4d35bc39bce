"""The tests take the package that Python imports, and the `framepipe` that is on the path."""

import functools
import importlib
import os
import shutil
import subprocess
from collections.abc import Callable
from types import ModuleType

import pytest


@pytest.fixture(scope="session")
def program():
    path = shutil.which("framepipe")
    assert path, "framepipe is not on the path"
    return path


@functools.cache
def why_no_gpu(program):
    info = subprocess.run([program, "info"], check=True, capture_output=True, text=True).stdout
    return info.partition("none in use: ")[2].partition("\n")[0]


@pytest.fixture
def gpu(program):
    """Skips the test without a GPU, or fails it if FRAMEPIPE_REQUIRE_GPU=1."""
    if reason := why_no_gpu(program):
        (pytest.fail if os.environ.get("FRAMEPIPE_REQUIRE_GPU") == "1" else pytest.skip)(f"no GPU: {reason}")


@pytest.fixture
def import_framework() -> Callable[[str], ModuleType]:
    """Skips the test if the framework is missing. With FRAMEPIPE_REQUIRE_PYTORCH=1, a missing PyTorch fails it."""

    def load(name: str) -> ModuleType:
        is_required = name == "torch" and os.environ.get("FRAMEPIPE_REQUIRE_PYTORCH") == "1"
        return importlib.import_module(name) if is_required else pytest.importorskip(name)

    return load


@pytest.fixture(scope="session")
def make_clip():
    def make(path, frames=30, size="96x64", options=("-c:v", "libx264", "-preset", "ultrafast", "-pix_fmt", "yuv420p")):
        """A moving pattern at 30 frames a second."""
        path.parent.mkdir(parents=True, exist_ok=True)
        source = ["-f", "lavfi", "-i", f"testsrc2=size={size}:rate=30", "-frames:v", str(frames)]
        subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *source, *options, path], check=True)
        return path

    return make


@pytest.fixture(scope="session")
def clip(make_clip, tmp_path_factory):
    """30 frames of 96x64, which no test may change."""
    return make_clip(tmp_path_factory.mktemp("clip") / "flight.mp4")
