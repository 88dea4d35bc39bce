"""Compares the 9/7 coefficients that framepipe writes with those of PyWavelets.

Usage: check_dwt.py FRAMEPIPE [RUN_OPTION...]
"""

import subprocess
import sys
import tempfile
from pathlib import Path

SKIPPED = 77

try:
    import numpy as np
    import pywt  # type: ignore[import-not-found]
    from numpy.typing import NDArray
except ImportError as error:
    print(f"skipped: {error}")
    sys.exit(SKIPPED)

FRAMES = 2
# Width, height, depth and levels. PyWavelets cannot reflect an axis of one sample.
CASES = [
    (64, 48, 8, 1),
    (333, 187, 8, 3),
    (130, 257, 10, 4),
    (97, 64, 16, 3),
    (7, 5, 8, 2),
]


def expected_coefficients(frame: NDArray[np.int64], levels: int) -> NDArray[np.float64]:
    """The quadrant layout, from PyWavelets' longer and differently scaled bands."""
    result = frame.astype(np.float64)
    low = result
    for _ in range(levels):
        height, width = low.shape
        top, left = (height + 1) // 2, (width + 1) // 2
        both_low, details = pywt.dwt2(low, "bior4.4", mode="reflect")
        high_y, high_x, both_high = details
        for quadrant, band in [
            (low[:top, :left], both_low / 2),
            (low[:top, left:], -high_x),
            (low[top:, :left], -high_y),
            (low[top:, left:], both_high * 2),
        ]:
            rows, columns = quadrant.shape
            quadrant[:] = band[2 : 2 + rows, 2 : 2 + columns]
        low = low[:top, :left]
    return result


def write_y4m(path: Path, frames: NDArray[np.int64], depth: int) -> None:
    _, height, width = frames.shape
    layout, sample = ("mono", "u1") if depth == 8 else (f"mono{depth}", "<u2")
    with path.open("wb") as file:
        file.write(f"YUV4MPEG2 W{width} H{height} F30:1 Ip A1:1 C{layout}\n".encode())
        for frame in frames:
            file.write(b"FRAME\n" + frame.astype(sample).tobytes())


def computed_coefficients(
    program: str, options: tuple[str, ...], frames: NDArray[np.int64], depth: int, levels: int
) -> NDArray[np.float32]:
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "dwt.yaml")
        video = Path(folder, "in.y4m")
        output = Path(folder, "out.npy")
        config.write_text(f"chain:\n  - dwt: {{levels: {levels}}}\n")
        write_y4m(video, frames, depth)
        command: list[str | Path] = [program, "run", config, video, "-o", output, "-q", *options]
        subprocess.run(command, check=True)
        coefficients: NDArray[np.float32] = np.load(output)
        return coefficients


def main(program: str, *options: str) -> int:
    random = np.random.default_rng(1)
    failures = 0
    for width, height, depth, levels in CASES:
        frames = random.integers(0, 2**depth, (FRAMES, height, width))
        got = computed_coefficients(program, options, frames, depth, levels)
        expected = np.stack([expected_coefficients(frame, levels) for frame in frames])
        allowed = 0.00002 * 2**depth
        worst = np.abs(got - expected).max() if got.shape == expected.shape else np.inf
        passed = worst <= allowed
        failures += not passed
        print(
            f"{'ok' if passed else 'FAILED'}: {width}x{height}, {depth} bits, "
            f"{levels} levels: {worst:.2g} off, {allowed:.2g} allowed"
        )
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
