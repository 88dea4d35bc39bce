"""Ctrl-C, exit and fork, each in a process of its own that would otherwise never end."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest


def start(script, *arguments):
    return subprocess.Popen(
        [sys.executable, "-uc", "import sys, framepipe\n" + script, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    )


def expect_interrupt(process):
    try:
        assert process.stdout.readline() == "under way\n"
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=120)[1].endswith("KeyboardInterrupt\n")
        assert process.returncode == -signal.SIGINT
    finally:
        process.kill()


@pytest.fixture
def stalled_input(make_clip, tmp_path):
    """A pipe that gives 40 frames and stays open."""
    frames = make_clip(tmp_path / "start.y4m", 40, "32x24", ("-pix_fmt", "yuv420p")).read_bytes()
    os.mkfifo(tmp_path / "camera.y4m")
    with (tmp_path / "camera.y4m").open("r+b", buffering=0) as pipe:
        pipe.write(frames)
        yield pipe.name


def test_an_interrupted_run_leaves_a_partial_file(stalled_input, tmp_path):
    script = """
def tell(record):
    if record["batch"] == 0: print("under way")
framepipe.run("blur", sys.argv[1], output=sys.argv[2], set={"batch": 1}, on_batch=tell)
"""
    expect_interrupt(start(script, stalled_input, tmp_path / "out.npy"))
    assert not (tmp_path / "out.npy").exists()
    assert np.load(tmp_path / "out.partial.npy").shape[0] > 0


def test_a_wait_for_batches_is_interrupted(stalled_input):
    script = """
for batch in framepipe.batches(sys.argv[1], batch=1, set={"batch": 1}):
    if batch.index == [0]: print("under way")
"""
    expect_interrupt(start(script, stalled_input))


def test_apply_is_interrupted_and_other_threads_run_meanwhile():
    script = """
import numpy, threading, time
def tell():
    while time.process_time() < began + 0.5: time.sleep(0.01)
    print("under way")
frames = numpy.zeros((8000, 512, 512), "uint8")  # most of an hour's work, in pages that are never touched
began = time.process_time()
threading.Thread(target=tell).start()
framepipe.apply([{"convolve": {"kernel": numpy.eye(31), "iterations": 8}}] * 8, frames, set={"batch": 1})
"""
    expect_interrupt(start(script))


def expect_clean_exit(script, *arguments):
    process = start(script, *arguments)
    try:
        assert process.communicate(timeout=120) == ("", "")
        assert process.returncode == 0
    finally:
        process.kill()


def test_python_exits_cleanly_with_batches_open(stalled_input):
    script = "frames = framepipe.batches(sys.argv[1], batch=1, set={'batch': 1}); kept = next(frames)"
    expect_clean_exit(script, stalled_input)


@pytest.mark.parametrize(
    "call",
    [
        "framepipe.run('enhance', sys.argv[1], no_output=True)",
        "list(framepipe.batches(sys.argv[1], batch=1))",
        "framepipe.apply('denoise', numpy.zeros((8, 64, 64), 'uint8'))",
    ],
)
def test_python_exits_cleanly_with_a_daemon_thread_at_work(clip, call):
    script = f"""
import numpy, threading
went_round = threading.Event()
def work():
    while True:
        {call}
        went_round.set()
for _ in range(3): threading.Thread(target=work, daemon=True).start()
went_round.wait()
"""
    expect_clean_exit(script, clip)


def test_a_forked_child_can_use_a_processor_and_exit(clip):
    script = """
import numpy, os, pickle, warnings
warnings.simplefilter("ignore", DeprecationWarning)  # of forking with threads
processor = pickle.loads(pickle.dumps(framepipe.Processor("box", set={"threads": 3})))
processor(numpy.ones((1, 8, 8), "uint8"))
frames = framepipe.batches(sys.argv[1], batch=1, set={"backend": "cpu", "batch": 1})
next(frames)
if child := os.fork():
    assert os.waitpid(child, 0)[1] == 0 and len(list(frames)) == 29
else:
    assert processor(numpy.ones((1, 9, 9), "uint8")).sum() == 81
    try: print(next(frames))
    except framepipe.Error as error: assert "parent process" in str(error)
"""
    expect_clean_exit(script, clip)
