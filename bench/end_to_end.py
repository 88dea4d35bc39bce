#!/usr/bin/env python3
"""Times whole framepipe runs beside the FFmpeg commands that a user would type instead."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

GAUSSIAN_EQUALIZE = "chain: [gaussian, equalize]\n"
X264 = ["-c:v", "libx264", "-preset", "veryfast", "-crf", "20"]
DISCARD = ["-f", "null", "-"]
NVDEC = ["-hwaccel", "cuda"]

TRIAL = ["-frames:v", "300"]

Command = list[str]


@dataclass(frozen=True)
class Job:
    """A framepipe run, and FFmpeg's ways to do the job or a part of it. The fastest is the peer."""

    config: str  # a preset's name, or YAML
    options: list[str]
    peers: dict[str, tuple[Command, Command]]  # FFmpeg's options before and after the input


DECODE_ALONE = {"NVDEC decode alone": ([*NVDEC, "-hwaccel_output_format", "cuda"], DISCARD)}
PLAIN_TRANSCODE = {
    "plain transcode, software decode": ([], [*X264, "out.mp4"]),
    "plain transcode, NVDEC": (NVDEC, [*X264, "out.mp4"]),
}
JOBS = {
    "blur-h264": Job("blur", [], PLAIN_TRANSCODE),
    "enhance-h264": Job("enhance", [], PLAIN_TRANSCODE),
    "full-h264": Job("full", [], PLAIN_TRANSCODE),
    "empty": Job("chain: []\n", ["--no-output"], DECODE_ALONE),
    "full": Job("full", ["--no-output"], DECODE_ALONE),
    "enhance": Job("enhance", ["--no-output"], DECODE_ALONE),
    "stills": Job("stills", [], DECODE_ALONE),
    "mjpeg": Job(GAUSSIAN_EQUALIZE + "outputs: [{path: out.mov, codec: mjpeg}]\n", [], DECODE_ALONE),
    "x264": Job(
        GAUSSIAN_EQUALIZE + "outputs: [{path: out.mp4, codec: libx264, preset: veryfast, crf: 20}]\n",
        [],
        PLAIN_TRANSCODE,
    ),
}


def count_frames(clip: Path) -> int:
    query = ["-select_streams", "v:0", "-count_packets", "-show_entries", "stream=nb_read_packets"]
    answer = subprocess.check_output(["ffprobe", "-v", "error", *query, "-of", "json", f"file:{clip}"])
    return int(json.loads(answer)["streams"][0]["nb_read_packets"])


def seconds_of(command: Command, folder: str) -> float:
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, stdin=subprocess.DEVNULL)
    return time.perf_counter() - start


class Race:
    """Times commands on one clip. Each runs in a new folder under `scratch`."""

    def __init__(self, clip: Path, program: str, scratch: Path, runs: int) -> None:
        self.clip = clip.resolve()
        self.frames = count_frames(self.clip)
        self.program = program
        self.scratch = scratch
        self.runs = runs
        self.peer_rates: dict[tuple[str, ...], tuple[str, float]] = {}

    def ffmpeg_seconds(self, before: Command, after: Command) -> float:
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            return seconds_of(["ffmpeg", "-v", "error", *before, "-i", f"file:{self.clip}", *after], folder)

    def peer_fps(self, peers: dict[str, tuple[Command, Command]]) -> tuple[str, float]:
        """The peer that is fastest in a short trial, and its rate. Peers are slow, so each runs once."""
        names = tuple(peers)
        if names not in self.peer_rates:
            name = names[0]
            if len(names) > 1:
                name = min(names, key=lambda name: self.ffmpeg_seconds(peers[name][0], TRIAL + peers[name][1]))
            self.peer_rates[names] = name, self.frames / self.ffmpeg_seconds(*peers[name])
        return self.peer_rates[names]

    def framepipe_fps(self, job: Job) -> tuple[float, str]:
        """The rate, and what limited it."""
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            config = job.config
            if "\n" in config:
                Path(folder, config := "job.yaml").write_text(job.config)
            options = ["-q", "--stats", "stats.jsonl", *job.options]
            rate = self.frames / seconds_of([self.program, "run", config, str(self.clip), *options], folder)
            summary = json.loads(Path(folder, "stats.jsonl").read_text().splitlines()[-1])
        if summary["frames"] != self.frames:
            raise SystemExit(f"framepipe took {summary['frames']} of the {self.frames} frames of {self.clip}")
        return rate, summary["bottleneck"]

    def row(self, name: str, with_peers: bool) -> str:
        job = JOBS[name]
        results = [self.framepipe_fps(job) for _ in range(self.runs)]
        rate = statistics.median(rate for rate, _ in results)
        cells = [self.clip.name, name, f"{rate:.1f}", results[0][1]]
        if with_peers:
            peer, peer_rate = self.peer_fps(job.peers)
            cells += [peer, f"{peer_rate:.1f}", f"{rate / peer_rate:.2f}"]
        return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+", type=Path)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--program", default=str(Path(__file__).resolve().parents[1] / "build/framepipe"))
    parser.add_argument("--scratch", type=Path, default=Path("/dev/shm"), help="where outputs go: a RAM disk")
    parser.add_argument("--runs", type=int, default=1, help="of framepipe; the median counts")
    parser.add_argument("--no-peers", action="store_true", help="time framepipe alone")
    arguments = parser.parse_args()

    print("| clip | job | fps | limited by | FFmpeg | its fps | ratio |\n|---|---|--:|---|---|--:|--:|")
    for clip in arguments.clips:
        race = Race(clip, arguments.program, arguments.scratch, arguments.runs)
        for name in arguments.jobs:
            print(race.row(name, not arguments.no_peers), flush=True)


if __name__ == "__main__":
    main()
