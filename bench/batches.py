#!/usr/bin/env python3
"""Times `framepipe.batches`, with PyTorch reading each batch, beside `framepipe run --no-output`."""

import argparse
import json
import multiprocessing
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import torch
from end_to_end import count_frames, seconds_of

import framepipe

MODEL_INPUT = {"chain": [{"resize": {"width": 640}}, {"format": {"pixel_format": "rgb24"}}]}


def read_with_torch(clip: Path, config: str) -> tuple[int, float]:
    """The frames and the seconds, with CUDA's start and the decoder's closing but not Python's imports."""
    start = time.perf_counter()
    frames = 0
    for batch in framepipe.batches(clip, config=config):
        planes = [torch.from_dlpack(plane) for plane in batch.planes]
        greatest = planes[0].view(torch.uint8).amax()  # PyTorch has no arithmetic for uint16
        frames += len(batch) if batch.level == 0 else 0
    greatest.item()
    return frames, time.perf_counter() - start


def batches_seconds(clip: Path, config: str, expected_frames: int) -> float:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as new_process:
        frames, seconds = new_process.submit(read_with_torch, clip, config).result()
    if frames != expected_frames:
        raise SystemExit(f"batches gave {frames} of the {expected_frames} frames of {clip}")
    return seconds


def row(clip: Path, config: str, runs: int) -> str:
    frames = count_frames(clip)
    command = ["framepipe", "run", "-q", "--no-output", config, str(clip)]
    pairs = [(seconds_of(command, "."), batches_seconds(clip, config, frames)) for _ in range(runs)]
    program, library = (frames / statistics.median(seconds) for seconds in zip(*pairs, strict=True))
    return f"| {clip.name} | {Path(config).stem} | {library:.0f} | {program:.0f} | {library / program:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+", type=Path)
    parser.add_argument("--configs", nargs="+", help="presets or files (full, enhance, and RGB for a model)")
    parser.add_argument("--runs", type=int, default=3, help="of each; the median counts")
    arguments = parser.parse_args()

    print("| clip | chain | batches, fps | run --no-output, fps | ratio |\n|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        (model_input := Path(folder, "rgb.yaml")).write_text(json.dumps(MODEL_INPUT))
        for clip in arguments.clips:
            for config in arguments.configs or ["full", "enhance", str(model_input)]:
                print(row(clip, config, arguments.runs), flush=True)


if __name__ == "__main__":
    main()
