#!/usr/bin/env python3
"""Times what start-up costs: one frame beside an empty CUDA program, and a folder of short clips
beside one long clip of the same frames."""

import argparse
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path

from end_to_end import Command, count_frames, seconds_of

EMPTY_PROGRAM = "int main() { return cudaFree(nullptr); }\n"
FIRST_FRAME_RUNS = 5


def build_empty_program(folder: Path) -> Path:
    source = folder / "empty.cu"
    source.write_text(EMPTY_PROGRAM)
    subprocess.run(["nvcc", "-O2", source, "-o", folder / "empty"], check=True)
    return folder / "empty"


def medians_of(commands: list[Command], runs: int, scratch: Path) -> list[float]:
    """The commands take turns, so that a change in the machine's speed meets them all."""
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(runs):
        for command, own in zip(commands, times, strict=True):
            with tempfile.TemporaryDirectory(dir=scratch) as folder:
                own.append(seconds_of(command, folder))
    return [statistics.median(own) for own in times]


def make_card(clip: Path, count: int, seconds: float, folder: Path) -> tuple[Path, Path]:
    """A folder of copies of the clip's start, and one clip that plays them all. Nothing is encoded."""
    card, long_clip = folder / "card", folder / "long.mp4"
    card.mkdir()
    first = card / "0.mp4"
    ffmpeg = ["ffmpeg", "-v", "error", "-nostdin", "-stream_loop"]
    subprocess.run([*ffmpeg, "-1", "-i", f"file:{clip}", "-t", str(seconds), "-c", "copy", first], check=True)
    subprocess.run([*ffmpeg, str(count - 1), "-i", first, "-c", "copy", long_clip], check=True)
    for number in range(1, count):
        shutil.copyfile(first, card / f"{number}.mp4")
    return card, long_clip


def time_first_frame(arguments: argparse.Namespace, scratch: Path) -> None:
    print("| clip | one frame of `full`, s | an empty CUDA program, s | difference |")
    print("|---|--:|--:|--:|")
    empty = [str(build_empty_program(scratch))]
    for clip in arguments.clips:
        run = [arguments.program, "run", "full", str(clip.resolve()), "-q", "--no-output", "--frames", "1"]
        ours, theirs = medians_of([run, empty], FIRST_FRAME_RUNS, scratch)
        print(f"| {clip.name} | {ours:.2f} | {theirs:.2f} | {ours - theirs:.2f} |", flush=True)


def time_folders(arguments: argparse.Namespace, clip: Path, scratch: Path) -> None:
    card, long_clip = make_card(clip.resolve(), arguments.count, arguments.seconds, scratch)
    frames = arguments.count * count_frames(card / "0.mp4")
    for job in arguments.jobs:
        commands = [[arguments.program, "run", *job.split(), str(path), "-q"] for path in (card, long_clip)]
        many, one = (frames / seconds for seconds in medians_of(commands, arguments.runs, scratch))
        print(f"| {clip.name} | `{job}` | {many:.0f} | {one:.0f} | {many / one:.2f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+", type=Path)
    parser.add_argument(
        "--jobs",
        nargs="*",
        default=["full --no-output", "enhance", "full"],
        help="for the folder: each a preset, with any options",
    )
    parser.add_argument("--count", type=int, default=20, help="of clips in the folder")
    parser.add_argument("--seconds", type=float, default=10, help="that each of them plays")
    parser.add_argument("--runs", type=int, default=1, help="of each job; the median counts")
    parser.add_argument("--program", default=str(Path(__file__).resolve().parents[1] / "build/framepipe"))
    parser.add_argument("--scratch", type=Path, default=Path("/dev/shm"), help="where files go: a RAM disk")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:  # a RAM disk may not let programs run
        time_first_frame(arguments, Path(folder))
    print("\n| clip | job | the folder, fps | the long clip, fps | share |")
    print("|---|---|--:|--:|--:|")
    for clip in arguments.clips if arguments.jobs else []:
        with tempfile.TemporaryDirectory(dir=arguments.scratch) as folder:
            time_folders(arguments, clip, Path(folder))


if __name__ == "__main__":
    main()
