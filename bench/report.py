#!/usr/bin/env python3
"""Turns gpu_bench's JSON into Markdown tables, on standard output, and a chart."""

import argparse
import json
import math
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

BASE_SIZE = "3840x2160/8"
PEER_KEY = "peer_us/"


@dataclass(frozen=True)
class Timing:
    us: float
    pixels: int
    copy_us: float
    least_copies: float  # what reading the input and writing the outputs must cost
    peers_us: dict[str, float]  # by the peer's name

    @property
    def copies(self) -> float:
        return self.us / self.copy_us

    @property
    def fastest_peer(self) -> str | None:
        return min(self.peers_us, key=self.peers_us.__getitem__, default=None)


Timings = dict[str, dict[str, Timing]]  # by work, then by size and depth


def read_timings(results: list[dict[str, Any]]) -> Timings:
    timings: Timings = {}
    for result in results:
        if "copy_us" in result:
            work, size, depth = result["name"].split("/")[:3]
            timings.setdefault(work, {})[f"{size}/{depth}"] = Timing(
                result["real_time"],
                math.prod(int(side) for side in size.split("x")),
                result["copy_us"],
                result["least_copies"],
                {key.removeprefix(PEER_KEY): us for key, us in result.items() if key.startswith(PEER_KEY)},
            )
    return timings


def table(header: list[str], rows: list[list[str]]) -> str:
    rule = ["---"] + ["--:"] * (len(header) - 1)
    return "".join(f"| {' | '.join(cells)} |\n" for cells in [header, rule, *rows])


def speed_up(ratio: float) -> str:
    """A close race gets another digit, so that a small loss does not read as a tie."""
    return f"{ratio:.2f}x" if ratio < 1.5 else f"{ratio:.1f}x"


def speed_table(timings: Timings) -> str:
    rows = []
    for work, sizes in timings.items():
        base = sizes[BASE_SIZE]
        peer = ["no peer", ""]
        if name := base.fastest_peer:
            peer = [f"{base.peers_us[name]:.1f} ({name})", speed_up(base.peers_us[name] / base.us)]
        rows.append([work, f"{base.us:.1f}", *peer, f"{base.copies:.2f}", f"{base.least_copies / base.copies:.0%}"])
    return table(["work", "µs", "fastest peer's µs", "speed-up", "copies", "share of the memory limit"], rows)


def peer_table(timings: Timings) -> str:
    rows = []
    for work, sizes in timings.items():
        if peers := sizes[BASE_SIZE].peers_us:
            rows.append(
                [work, ", ".join(f"{peers[name]:.1f} ({name})" for name in sorted(peers, key=peers.__getitem__))]
            )
    return table(["work", "each peer's µs"], rows)


def scaling_table(timings: Timings) -> str:
    others = [size for size in next(iter(timings.values())) if size != BASE_SIZE]
    rows = []
    for work, sizes in timings.items():
        base = sizes[BASE_SIZE].us / sizes[BASE_SIZE].pixels
        rows.append([work, *(f"{sizes[size].us / sizes[size].pixels / base:.2f}" for size in others)])
    return table(["work", *(f"{size.replace('/', ', ')} bits" for size in others)], rows)


def overlap_table(result: dict[str, Any]) -> str:
    rates = {
        "copies alone, both ways at once": result["two_way_copy_fps"],
        "framepipe, three streams": result["three_streams_fps"],
        "framepipe, one stream": result["one_stream_fps"],
    }
    rows = [[name, f"{fps:.0f}", f"{fps / result['two_way_copy_fps']:.0%}"] for name, fps in rates.items()]
    return table(["work", "fps", "share of the copy rate"], rows)


def chart(timings: Timings, gpu: str) -> str:
    """Bars on a logarithmic axis, since the peers' times span four decades."""
    left, top, decade, step = 190, 56, 125, 30
    bottom = top + step * len(timings)

    def x_of(us: float) -> float:
        return left + decade * math.log10(us)

    def text(x: float, y: float, words: str, style: str = "") -> str:
        return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'

    def bar(y: int, us: float, colour: str, name: str = "") -> str:
        box = f'<rect x="{left}" y="{y}" width="{x_of(us) - left:.0f}" height="11" fill="{colour}"/>'
        return box + text(x_of(us) + 4, y + 10, f"{us:.1f} {name}".strip(), 'font-size="11"')

    ours, theirs = "#0b6bcb", "#a3a9b0"
    parts = [
        '<rect width="100%" height="100%" fill="white"/>',
        text(12, 22, f"Microseconds for a 4K 8-bit plane, {gpu}", 'font-weight="bold"'),
        text(left, 44, "■ framepipe", f'fill="{ours}"'),
        text(left + 100, 44, "■ the fastest peer", f'fill="{theirs}"'),
    ]
    for us in (10**power for power in range(5)):
        parts.append(f'<path d="M{x_of(us):.0f} {top - 4}V{bottom}" stroke="#e3e6ea"/>')
        parts.append(text(x_of(us), bottom + 16, f"{us:,}", 'text-anchor="middle"'))
    for row, (work, sizes) in enumerate(timings.items()):
        base, y = sizes[BASE_SIZE], top + step * row
        parts += [text(left - 8, y + 15, work, 'text-anchor="end"'), bar(y, base.us, ours)]
        if name := base.fastest_peer:
            parts.append(bar(y + 12, base.peers_us[name], theirs, name))
    frame = f'width="780" height="{bottom + 28}" font-family="sans-serif" font-size="13" fill="#1f2328"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', *parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("--chart", type=Path, help="the SVG file to write")
    arguments = parser.parse_args()

    document = json.loads(arguments.results.read_text())
    timings = read_timings(document["benchmarks"])
    print(speed_table(timings))
    print(peer_table(timings))
    print(scaling_table(timings))
    for result in document["benchmarks"]:
        if "two_way_copy_fps" in result:
            print(overlap_table(result))
    if arguments.chart:
        arguments.chart.write_text(chart(timings, document["context"]["gpu"]))


if __name__ == "__main__":
    main()
