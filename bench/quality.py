#!/usr/bin/env python3
"""Spoils a clear SDR clip with haze, or takes it to HDR, and scores what framepipe and FFmpeg make of that."""

import argparse
import math
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Frames = NDArray[np.float32]  # frame, row, column, then R, G and B from 0 to 1

WIDTH, HEIGHT = 640, 360
FFMPEG = ["ffmpeg", "-nostdin", "-y", "-v", "error"]
TO_SDR = "zscale=m=709:r=tv,format=yuv420p10"
SDR_TAGS = ["-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "bt709"]

DOWN = np.linspace(0, 1, HEIGHT)[:, None, None]
ACROSS = np.linspace(0, 1, WIDTH)[None, :, None]
HAZES = {  # the veil's share of each pixel, and its colour
    "clear": (0 * DOWN, (0, 0, 0)),
    "even": (0.4 + 0 * DOWN, (0.8, 0.83, 0.88)),
    "distant": (0.6 - 0.4 * DOWN, (0.8, 0.83, 0.88)),
    "dust, from one side": (0.15 + 0.4 * ACROSS, (0.78, 0.73, 0.66)),
}
HAZE_PEERS = ("normalize=smoothing=30", "normalize=smoothing=30,eq=saturation=1.2,unsharp")

TRANSFERS = {"HLG": "arib-std-b67", "PQ": "smpte2084"}
TONE_CURVES = ("hable", "mobius")


def read(path: Path, filters: str = "null", limit: int | None = None) -> Frames:
    frames = ["-frames:v", str(limit)] if limit else []
    to_rgb = f"{filters},scale={WIDTH}:{HEIGHT}:flags=area+accurate_rnd+full_chroma_int,format=rgb48le"
    raw = subprocess.check_output([*FFMPEG, "-i", f"file:{path}", *frames, "-vf", to_rgb, "-f", "rawvideo", "-"])
    return np.frombuffer(raw, "<u2").reshape(-1, HEIGHT, WIDTH, 3).astype(np.float32) / np.float32(65535)


def write(frames: Frames, path: Path, options: list[str]) -> None:
    source = ["-f", "rawvideo", "-pix_fmt", "rgb48le", "-s", f"{WIDTH}x{HEIGHT}", "-r", "30", "-i", "-"]
    raw = np.rint(frames * 65535).astype("<u2").tobytes()
    subprocess.run([*FFMPEG, *source, *options, str(path)], input=raw, check=True)


def psnr(frames: Frames, truth: Frames) -> float:
    return -10 * math.log10(np.mean(np.square(frames - truth), dtype=np.float64))


def run(program: str, config: str, source: Path) -> Frames:
    output = source.with_name("output.mkv")
    lossless = ["--set", "outputs.0.codec=ffv1", "--overwrite", "-q"]
    subprocess.run([program, "run", config, str(source), "-o", str(output), *lossless], check=True)
    return read(output)


def print_table(columns: list[str], rows: dict[str, list[str]]) -> None:
    print("| | " + " | ".join(columns) + " |\n|---|" + "--:|" * len(columns))
    for name, cells in rows.items():
        print(f"| {name} | " + " | ".join(cells) + " |")
    print()


def score_haze(truth: Frames, program: str, folder: Path) -> None:
    source = folder / "hazy.mp4"
    rows: dict[str, list[str]] = {}
    for share, airlight in HAZES.values():
        hazy = (truth * (1 - share) + np.array(airlight) * share).astype(np.float32)
        write(hazy, source, ["-vf", TO_SDR, "-pix_fmt", "yuv420p", "-crf", "14", *SDR_TAGS])
        rows.setdefault("as it is", []).append(f"{psnr(read(source), truth):.1f}")
        for config in ("dehaze", "enhance"):
            rows.setdefault(f"`{config}`", []).append(f"{psnr(run(program, config, source), truth):.1f}")
        for filters in HAZE_PEERS:
            rows.setdefault(f"*FFmpeg: `{filters}`*", []).append(f"{psnr(read(source, filters), truth):.1f}")
    print_table(list(HAZES), rows)


def score_hdr(truth: Frames, program: str, folder: Path) -> None:
    """A tone curve must leave room for highlights, so each result first gets the gain that suits it best."""

    def cell(frames: Frames) -> str:
        gain = np.mean(frames * truth, dtype=np.float64) / np.mean(frames * frames, dtype=np.float64)
        return f"{psnr(frames * np.float32(gain), truth):.1f}, at a gain of {gain:.2f}"

    source = folder / "hdr.mkv"
    rows: dict[str, list[str]] = {}
    for transfer in TRANSFERS.values():
        to_hdr = f"zscale=pin=709:tin=709:p=2020:t={transfer}:m=2020_ncl:r=tv:npl=203,format=yuv420p10"
        tags = ["-colorspace", "bt2020nc", "-color_primaries", "bt2020", "-color_trc", transfer]
        write(truth, source, ["-vf", to_hdr, "-c:v", "ffv1", *tags])
        rows.setdefault("`tonemap`", []).append(cell(run(program, "tonemap", source)))
        for curve in TONE_CURVES:
            filters = f"zscale=t=linear:npl=203,format=gbrpf32,zscale=p=709,tonemap={curve}:desat=0,zscale=t=709"
            rows.setdefault(f"*FFmpeg: `tonemap={curve}`*", []).append(cell(read(source, f"{filters},{TO_SDR}")))
    print_table(list(TRANSFERS), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--frames", type=int, default=120, help="the most that are taken from the clip")
    parser.add_argument("--program", default=str(Path(__file__).resolve().parents[1] / "build/framepipe"))
    arguments = parser.parse_args()

    truth = read(arguments.clip, limit=arguments.frames)
    with tempfile.TemporaryDirectory() as folder:
        score_haze(truth, arguments.program, Path(folder))
        score_hdr(truth, arguments.program, Path(folder))


if __name__ == "__main__":
    main()
