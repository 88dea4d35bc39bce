#!/usr/bin/env python3
"""Compares our encoders with x264 or x265 at veryfast on any clips: size at equal quality, and speed."""

import argparse
import math
import re
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

CRFS = (18, 22, 26, 30)
FFMPEG = ["ffmpeg", "-nostdin", "-y", "-hide_banner"]


@dataclass(frozen=True)
class Contest:
    ours: str
    peer: str
    pixel_format: str
    crf_scale: float = 1  # from framepipe's `crf` to the one that it gives the peer
    peer_options: tuple[str, ...] = ()


CONTESTS = {
    "h264": Contest("h264_framepipe", "libx264", "yuv420p"),
    "hevc": Contest("hevc_framepipe", "libx265", "yuv420p10le", 1.08, ("-x265-params", "log-level=error:info=0")),
}


@dataclass(frozen=True)
class Point:
    """One encoding of a clip. Both qualities are in decibels."""

    bytes: int
    psnr: float  # Y, U and V as 6:1:1
    ssim: float  # of luma
    seconds: float


def bd_rate(ours: list[tuple[float, int]], theirs: list[tuple[float, int]]) -> float:
    """Bjøntegaard's mean change in size, in percent, over the qualities that both curves reach.

    The points are joined by straight lines, since a cubic through four of them can swing wildly.
    """
    curves = [np.array(sorted(points)).T for points in (ours, theirs)]
    low, high = max(curve[0][0] for curve in curves), min(curve[0][-1] for curve in curves)
    if low >= high:
        return math.nan
    qualities = np.linspace(low, high, 200)
    our_logs, their_logs = (np.interp(qualities, quality, np.log(size)) for quality, size in curves)
    return 100 * math.expm1(float(np.mean(our_logs - their_logs)))


def measure(command: list[str], output: Path, source: Path) -> Point:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL)
    seconds = time.perf_counter() - start

    # Frames are paired by their number, and only the video's own bytes count.
    graph = "[0]settb=1,setpts=N[a];[1]settb=1,setpts=N,split[b][c];[a][b]psnr[d];[d][c]ssim"
    compare = [*FFMPEG, "-i", str(output), "-i", str(source), "-lavfi", graph, "-f", "null", "-"]
    log = subprocess.run(compare, check=True, capture_output=True, text=True).stderr
    psnr = re.search(r"PSNR y:(\S+) u:(\S+) v:(\S+)", log)
    ssim = re.search(r"SSIM Y:\S+ \((\S+)\)", log)
    if not psnr or not ssim:
        raise SystemExit(f"FFmpeg gave no PSNR or SSIM:\n{log}")
    y, u, v = (min(float(value), 100) for value in psnr.groups())
    packets = ["ffprobe", "-v", "error", "-show_entries", "packet=size", "-of", "default=nw=1:nk=1", str(output)]
    size = sum(map(int, subprocess.check_output(packets).split()))
    return Point(size, (6 * y + u + v) / 8, float(ssim[1]), seconds)


def compare_on(clip: Path, arguments: argparse.Namespace, folder: Path) -> tuple[str, list[float]]:
    """The clip's size and length, and its row's figures. Both encoders read the same raw frames."""
    source, output, config = folder / "source.y4m", folder / "output.mp4", folder / "config.yaml"
    contest = CONTESTS[arguments.codec]
    frames = ["-frames:v", str(arguments.frames), "-fps_mode", "passthrough", "-pix_fmt", contest.pixel_format]
    progressive = ["-vf", "setfield=prog,crop=trunc(iw/2)*2:trunc(ih/2)*2", "-strict", "unofficial"]
    subprocess.run([*FFMPEG, "-v", "error", "-i", f"file:{clip}", *frames, *progressive, str(source)], check=True)
    query = ["-count_packets", "-show_entries", "stream=width,height,nb_read_packets", "-of", "csv=p=0"]
    width, height, count = subprocess.check_output(["ffprobe", "-v", "error", *query, source], text=True).split(",")

    ours, theirs = [], []
    for crf in CRFS:
        config.write_text(f"chain: []\noutputs: [{{codec: {contest.ours}, crf: {crf}}}]\n")
        run = [arguments.program, "run", str(config), str(source), "-o", str(output), "-q", "--overwrite"]
        ours.append(measure(run, output, source))
        peer = ["-c:v", contest.peer, "-preset", "veryfast", "-crf", str(crf * contest.crf_scale)]
        peer += contest.peer_options
        theirs.append(measure([*FFMPEG, "-v", "error", "-i", str(source), *peer, str(output)], output, source))
        output.unlink()
    return f"{width}x{height}, {int(count)}", [
        bd_rate([(p.psnr, p.bytes) for p in ours], [(p.psnr, p.bytes) for p in theirs]),
        bd_rate([(p.ssim, p.bytes) for p in ours], [(p.ssim, p.bytes) for p in theirs]),
        statistics.mean(a.psnr - b.psnr for a, b in zip(ours, theirs, strict=True)),
        *(int(count) / statistics.mean(p.seconds for p in points) for points in (ours, theirs)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+", type=Path)
    parser.add_argument("--codec", choices=CONTESTS, default="h264", help="hevc is compared at 10 bits")
    parser.add_argument("--frames", type=int, default=240, help="the most that are taken from a clip")
    parser.add_argument("--program", default=str(Path(__file__).resolve().parents[1] / "build/framepipe"))
    parser.add_argument("--scratch", type=Path, default=Path("/dev/shm"), help="for the raw frames: a RAM disk")
    arguments = parser.parse_args()

    print("| clip | size, frames | BD-rate by PSNR | by SSIM | dB at the same crf | fps | the peer's fps |")
    print("|---|---|--:|--:|--:|--:|--:|")
    rows = []
    for clip in arguments.clips:
        with tempfile.TemporaryDirectory(dir=arguments.scratch) as folder:
            shape, row = compare_on(clip, arguments, Path(folder))
        rows.append(row)
        print(
            "| {} | {} | {:+.1f}% | {:+.1f}% | {:+.2f} | {:.0f} | {:.0f} |".format(clip.name, shape, *row), flush=True
        )
    print("| mean | | {:+.1f}% | {:+.1f}% | {:+.2f} | | |".format(*np.mean(rows, axis=0)))


if __name__ == "__main__":
    main()
