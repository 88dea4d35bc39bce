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
DEFAULT_CRF = 18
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


def plain_transcode(crf: int, *encoder: str) -> dict[str, tuple[Command, Command]]:
    """An encoder is faster at a higher CRF, so the peer takes the job's own."""
    output = ["-c:v", *encoder, "-preset", "veryfast", "-crf", str(crf), "out.mp4"]
    return {
        f"plain {encoder[0]} transcode at CRF {crf}, software decode": ([], output),
        f"plain {encoder[0]} transcode at CRF {crf}, NVDEC": (NVDEC, output),
    }


TO_H264 = plain_transcode(DEFAULT_CRF, "libx264")
TO_HEVC = plain_transcode(DEFAULT_CRF, "libx265", "-x265-params", "log-level=error")
DECODE_ALONE = {"NVDEC decode alone": ([*NVDEC, "-hwaccel_output_format", "cuda"], DISCARD)}
JOBS = {
    "blur-h264": Job("blur", [], TO_H264),
    "enhance-h264": Job("enhance", [], TO_H264),
    "full-h264": Job("full", [], TO_H264),
    "blur-hevc": Job("blur", [], TO_HEVC),
    "enhance-hevc": Job("enhance", [], TO_HEVC),
    "deliver-hevc": Job("deliver", [], TO_HEVC),
    "empty": Job("chain: []\n", ["--no-output"], DECODE_ALONE),
    "full": Job("full", ["--no-output"], DECODE_ALONE),
    "enhance": Job("enhance", ["--no-output"], DECODE_ALONE),
    "denoise": Job("denoise", ["--set", "denoise.frames=3", "--no-output"], DECODE_ALONE),
    "steady": Job("steady", ["--no-output"], DECODE_ALONE),
    "stills": Job("stills", [], DECODE_ALONE),
    "map": Job("map", [], DECODE_ALONE),
    "mjpeg": Job(GAUSSIAN_EQUALIZE + "outputs: [{path: out.mov, codec: mjpeg}]\n", [], DECODE_ALONE),
    "x264": Job(
        GAUSSIAN_EQUALIZE + "outputs: [{path: out.mp4, codec: libx264, preset: veryfast, crf: 20}]\n",
        [],
        plain_transcode(20, "libx264"),
    ),
}


@dataclass(frozen=True)
class Result:
    fps: float
    megabits: float  # written for each second of the clip

    def cells(self) -> list[str]:
        return [f"{self.fps:.1f}", f"{self.megabits:.1f}" if self.megabits else ""]


def count_frames(clip: Path) -> int:
    query = ["-select_streams", "v:0", "-count_packets", "-show_entries", "stream=nb_read_packets"]
    answer = subprocess.check_output(["ffprobe", "-v", "error", *query, "-of", "json", f"file:{clip}"])
    return int(json.loads(answer)["streams"][0]["nb_read_packets"])


def duration_of(clip: Path) -> float:
    query = ["-show_entries", "format=duration", "-of", "csv=p=0"]
    return float(subprocess.check_output(["ffprobe", "-v", "error", *query, f"file:{clip}"]))


def seconds_of(command: Command, folder: str) -> float:
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, stdin=subprocess.DEVNULL)
    return time.perf_counter() - start


class Race:
    """Times commands on one clip. Each runs in a new folder under `scratch`."""

    def __init__(self, clip: Path, program: str, scratch: Path, runs: int) -> None:
        self.clip = clip.resolve()
        self.frames = count_frames(self.clip)
        self.duration = duration_of(self.clip)
        self.program = program
        self.scratch = scratch
        self.runs = runs
        self.peer_results: dict[tuple[str, ...], tuple[str, Result]] = {}

    def measure(self, command: Command) -> Result:
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            seconds = seconds_of(command, folder)
            size = sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file())
        return Result(self.frames / seconds, size * 8e-6 / self.duration)

    def ffmpeg(self, before: Command, after: Command) -> Result:
        return self.measure(["ffmpeg", "-v", "error", *before, "-i", f"file:{self.clip}", *after])

    def peer(self, peers: dict[str, tuple[Command, Command]]) -> tuple[str, Result]:
        """The peer that is fastest in a short trial, and its result. Peers are slow, so each runs once."""
        names = tuple(peers)
        if names not in self.peer_results:
            name = names[0]
            if len(names) > 1:
                name = max(names, key=lambda name: self.ffmpeg(peers[name][0], TRIAL + peers[name][1]).fps)
            self.peer_results[names] = name, self.ffmpeg(*peers[name])
        return self.peer_results[names]

    def framepipe(self, job: Job) -> tuple[Result, str]:
        """The result, and what limited it."""
        with tempfile.TemporaryDirectory() as folder:
            config, stats = job.config, Path(folder, "stats.jsonl")
            if "\n" in config:
                Path(config := f"{folder}/job.yaml").write_text(job.config)
            options = ["-q", "--stats", str(stats), *job.options]
            result = self.measure([self.program, "run", config, str(self.clip), *options])
            summary = json.loads(stats.read_text().splitlines()[-1])
        if summary["frames"] != self.frames:
            raise SystemExit(f"framepipe took {summary['frames']} of the {self.frames} frames of {self.clip}")
        return result, summary["bottleneck"]

    def row(self, name: str, with_peers: bool) -> str:
        job = JOBS[name]
        runs = [self.framepipe(job) for _ in range(self.runs)]
        ours = Result(statistics.median(result.fps for result, _ in runs), runs[0][0].megabits)
        cells = [self.clip.name, name, *ours.cells(), runs[0][1]]
        if with_peers:
            peer, theirs = self.peer(job.peers)
            cells += [peer, *theirs.cells(), f"{ours.fps / theirs.fps:.2f}"]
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

    print("| clip | job | fps | Mbit/s out | limited by | FFmpeg | its fps | its Mbit/s | ratio |")
    print("|---|---|--:|--:|---|---|--:|--:|--:|")
    for clip in arguments.clips:
        race = Race(clip, arguments.program, arguments.scratch, arguments.runs)
        for name in arguments.jobs:
            print(race.row(name, not arguments.no_peers), flush=True)


if __name__ == "__main__":
    main()
