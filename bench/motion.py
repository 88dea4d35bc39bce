#!/usr/bin/env python3
"""Scores `denoise` across frames and `stabilize` beside FFmpeg's filters. It needs OpenCV's Python module."""

import argparse
import itertools
import json
import math
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

Lumas = NDArray[np.uint8]  # frame, row, column

FFMPEG = ["ffmpeg", "-nostdin", "-y", "-v", "error"]
NOISES = ((0, 20), (6, 20), (10, 24))  # a deviation in code values, and the CRF that stores it
DENOISERS = {
    "hqdn3d": [f"hqdn3d={space}:{space}:{time}:{time}" for space in (1, 4, 8, 14) for time in (1, 4, 8, 14)],
    "nlmeans": [f"nlmeans=s={s}:p={patch}:r=9" for s in (1, 3, 4.5, 6, 8, 11) for patch in (3, 5)],
    "fftdnoiz": [f"fftdnoiz=sigma={s}:prev={n}:next={n}" for s in (1, 4, 6, 8, 11, 14, 18) for n in (0, 1)],
    "vaguedenoiser": [
        f"vaguedenoiser=threshold={t}:method={method}" for t in (1, 4, 6, 8, 11, 15) for method in ("soft", "garrote")
    ],
}


def read_lumas(path: Path, filters: str = "null") -> Lumas:
    query = ["-select_streams", "v:0", "-show_entries", "stream=width,height", "-of", "json"]
    size = json.loads(subprocess.check_output(["ffprobe", "-v", "error", *query, f"file:{path}"]))["streams"][0]
    to_lumas = ["-vf", f"{filters},extractplanes=y", "-fps_mode", "passthrough", "-f", "rawvideo", "-"]
    raw = subprocess.check_output([*FFMPEG, "-i", f"file:{path}", *to_lumas], cwd=path.parent)
    return np.frombuffer(raw, np.uint8).reshape(-1, size["height"], size["width"])


def run(program: str, source: Path, *config: str) -> Lumas:
    output = source.with_name("output.y4m")
    subprocess.run([program, "run", *config, str(source), "-o", str(output), "--overwrite", "-q"], check=True)
    return read_lumas(output)


def psnr(lumas: Lumas, truth: Lumas) -> float:
    return 10 * math.log10(255**2 / np.mean(np.square(lumas.astype(np.float32) - truth), dtype=np.float64))


def jitter(lumas: Lumas) -> float:
    """The RMS change, from frame to frame, of the picture's shift and of its roll at the sides, in pixels."""
    height, width = lumas.shape[1:]
    middle = np.array([width, height], np.float32) / 2
    steps = []
    for before, after in itertools.pairwise(lumas):
        corners = cv2.goodFeaturesToTrack(before, 400, 0.01, width / 80)
        if corners is None:
            raise SystemExit("a frame has no corners to track")
        moved, found, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, None)
        pairs = [points[found[:, 0] > 0] - middle for points in (corners, moved)]
        fit, _ = cv2.estimateAffinePartial2D(*pairs, ransacReprojThreshold=width / 200)
        steps.append([fit[0, 2], fit[1, 2], math.atan2(fit[1, 0], fit[0, 0]) * width / 2])
    return math.sqrt(np.mean(np.sum(np.square(np.diff(steps, axis=0)), axis=1)))


def score_denoise(program: str, clip: Path) -> list[list[str]]:
    truth = read_lumas(clip)
    raw = subprocess.check_output([*FFMPEG, "-i", str(clip), "-f", "rawvideo", "-"])
    samples = np.frombuffer(raw, np.uint8)
    source = clip.with_name("noisy.mp4")
    rows = []
    for deviation, crf in NOISES:
        noise = np.random.default_rng(1).standard_normal(len(samples), np.float32) * deviation
        noisy = np.clip(np.rint(samples + noise), 0, 255).astype(np.uint8)
        frames = ["-f", "rawvideo", "-pix_fmt", "yuv420p", "-s", f"{truth.shape[2]}x{truth.shape[1]}", "-r", "30"]
        subprocess.run([*FFMPEG, *frames, "-i", "-", "-crf", str(crf), str(source)], input=noisy.tobytes(), check=True)
        ours = [run(program, source, "denoise", "--set", f"denoise.frames={radius}") for radius in (0, 3)]
        scores = [psnr(lumas, truth) for lumas in (read_lumas(source), *ours)]
        scores += [max(psnr(read_lumas(source, each), truth) for each in tries) for tries in DENOISERS.values()]
        rows.append([f"noise {deviation}, CRF {crf}", *(f"{score:.1f}" for score in scores)])
    return rows


def score_stabilize(program: str, clip: Path) -> list[list[str]]:
    read_lumas(clip, "vidstabdetect=result=motion.trf")
    theirs = jitter(read_lumas(clip, "vidstabtransform=input=motion.trf:smoothing=15"))
    ours = jitter(run(program, clip, "stabilize"))
    return [[f"{figure:.2f}" for figure in (jitter(read_lumas(clip)), ours, theirs, ours / theirs)]]


SCORES = {
    "denoise": (score_denoise, ["input", "as it is", "`frames: 0`", "`frames: 3`", *DENOISERS]),
    "stabilize": (score_stabilize, ["as it is", "`stabilize`", "vid.stab", "ratio"]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stage", choices=SCORES)
    parser.add_argument("clips", nargs="+", type=Path, help="clean ones for denoise, and shaky ones for stabilize")
    parser.add_argument("--frames", type=int, default=150, help="the most that are taken from a clip")
    parser.add_argument("--width", type=int, default=640, help="that the clips are scaled to")
    parser.add_argument("--program", default=str(Path(__file__).resolve().parents[1] / "build/framepipe"))
    arguments = parser.parse_args()

    score, columns = SCORES[arguments.stage]
    print("| clip | " + " | ".join(columns) + " |\n|---|" + "--:|" * len(columns))
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, "clip.y4m")
        scaling = ["-vf", f"scale={arguments.width}:-2:flags=area,format=yuv420p", "-fps_mode", "passthrough"]
        for clip in arguments.clips:
            frames = ["-frames:v", str(arguments.frames)]
            subprocess.run([*FFMPEG, "-i", f"file:{clip}", *frames, *scaling, str(plain)], check=True)
            for cells in score(arguments.program, plain):
                print(f"| {clip.name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
