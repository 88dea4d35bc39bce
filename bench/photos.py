#!/usr/bin/env python3
"""Times `framepipe run` on a folder of copies of a JPEG, beside the peers that are installed."""

import argparse
import importlib.util
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

QUALITY = 90  # framepipe's default
BATCH = 32


def opencv(photos: list[Path], out: Path) -> None:
    """Equalizes luma, with a photo on each core."""
    import cv2

    def equalize(photo: Path) -> None:
        pixels = cv2.cvtColor(cv2.imread(str(photo)), cv2.COLOR_BGR2YCrCb)
        pixels[..., 0] = cv2.equalizeHist(pixels[..., 0])
        cv2.imwrite(
            str(out / photo.name), cv2.cvtColor(pixels, cv2.COLOR_YCrCb2BGR), [cv2.IMWRITE_JPEG_QUALITY, QUALITY]
        )

    cv2.setNumThreads(1)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(equalize, photos))


def torchvision(photos: list[Path], out: Path) -> None:
    """Only decodes and encodes, both with nvJPEG."""
    from torchvision import io

    with ThreadPoolExecutor() as pool:
        for first in range(0, len(photos), BATCH):
            batch = photos[first : first + BATCH]
            frames = io.decode_jpeg(list(pool.map(io.read_file, batch)), device="cuda")
            for photo, jpeg in zip(batch, io.encode_jpeg(frames, QUALITY), strict=True):
                pool.submit(io.write_file, str(out / photo.name), jpeg.cpu())


PEERS = {"cv2": opencv, "torchvision": torchvision}


@dataclass(frozen=True)
class Result:
    rate: float
    mebibytes: float  # the process's peak on the host


def run_peer(name: str, folder: Path) -> None:
    """Prints the seconds that it takes once it is warm, since importing PyTorch would outweigh the work."""
    photos, out = sorted(folder.iterdir()), folder.with_name("out")
    PEERS[name](photos[:BATCH], out)
    start = time.perf_counter()
    PEERS[name](photos, out)
    print(time.perf_counter() - start)


def measure(command: list[str], photos: int, out: Path) -> Result:
    """`command` must write a file to `out` for each photo. Its whole process counts, unless it prints a time."""
    out.mkdir()
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE)
    _, status, usage = os.wait4(process.pid, 0)
    whole = time.perf_counter() - start
    seconds = float(process.communicate()[0] or whole)
    written = len(list(out.iterdir()))
    shutil.rmtree(out)
    if status != 0 or written != photos:
        raise SystemExit(f"{command} ended with {os.waitstatus_to_exitcode(status)}, and wrote {written} files")
    return Result(photos / seconds, usage.ru_maxrss / 1024)


def race(arguments: argparse.Namespace, count: int, scratch: Path) -> None:
    folder, out, stats = scratch / "photos", scratch / "out", scratch / "stats.jsonl"
    folder.mkdir()
    for number in range(count):
        shutil.copyfile(arguments.photo, folder / f"{number:05}.jpg")

    run = [arguments.program, "run", arguments.config, str(folder), "--output-dir", str(out), "-q"]
    results = [measure([*run, "--stats", str(stats), "--overwrite"], count, out) for _ in range(arguments.runs)]
    records = [json.loads(line) for line in stats.read_text().splitlines()]
    on_gpu = sum("cuda" in record.get("decoder", "") for record in records)
    rate, mebibytes = statistics.median(each.rate for each in results), max(each.mebibytes for each in results)
    print(f"| {count} | framepipe, {on_gpu} decoded on the GPU | {rate:.0f} | {mebibytes:.0f} |", flush=True)

    for name, peer in PEERS.items():
        if not arguments.no_peers and importlib.util.find_spec(name):
            result = measure([sys.executable, __file__, "--peer", name, str(folder)], count, out)
            print(f"| {count} | {peer.__name__} | {result.rate:.0f} | {result.mebibytes:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photo", type=Path)
    parser.add_argument("--counts", nargs="+", type=int, default=[1000], help="of photos in the folder")
    parser.add_argument("--config", default="equalize")
    parser.add_argument("--program", default=str(Path(__file__).resolve().parents[1] / "build/framepipe"))
    parser.add_argument("--scratch", type=Path, default=Path("/dev/shm"), help="where the files go: a RAM disk")
    parser.add_argument("--runs", type=int, default=3, help="of framepipe; the median counts")
    parser.add_argument("--no-peers", action="store_true", help="time framepipe alone")
    parser.add_argument("--peer", choices=PEERS, help=argparse.SUPPRESS)  # a peer's own process, on a folder
    arguments = parser.parse_args()
    if arguments.peer:
        return run_peer(arguments.peer, arguments.photo)

    print("| photos | program | a second | peak MiB on the host |")
    print("|--:|---|--:|--:|")
    for count in arguments.counts:
        with tempfile.TemporaryDirectory(dir=arguments.scratch) as scratch:
            race(arguments, count, Path(scratch))


if __name__ == "__main__":
    main()
