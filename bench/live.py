#!/usr/bin/env python3
"""Measures, from outside, how late a live feed's frames leave framepipe, beside FFmpeg's low-delay relay.

The feed is H.264 in MPEG-TS, and each frame spells its number. It is encoded beforehand, and a stream that
comes back is decoded afterwards, so that the sender and the receiver only move bytes while time is taken.
A frame's delay runs from the sending of its first byte to the receipt of its last.
"""

import argparse
import fcntl
import json
import os
import re
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

Command = list[str]
Bytes = NDArray[np.uint8]
Times = NDArray[np.float64]
Numbers = NDArray[np.int64]

BITS = 10
LOOP_SECONDS = 8  # the pictures repeat after this long, so no longer delay can be told
START_SECONDS = 2  # for the relay to open its port
TAIL_SECONDS = 2  # sent after the frames that count, to push those out
PACKET = 188
DATAGRAM = 7 * PACKET
LINK_BITS_A_SECOND = 500e6
PIPE_BYTES = 1 << 20
VIDEO_PID = 0x100
FFMPEG = ["ffmpeg", "-nostdin", "-v", "error", "-y"]


@dataclass(frozen=True)
class Feed:
    frames: list[memoryview]  # each one's part of the transport stream
    fps: int
    loop: int  # the numbers count up to this, and start again


@dataclass(frozen=True)
class Measurement:
    delays: Times  # in ms, for each frame that counts; NaN if it never came
    memory: Times  # resident MiB, at each second
    late_sending: float  # the most ms by which the sender itself was late


def spelling_filters(width: int, height: int) -> str:
    """Each bit is a white cell above a black one or below it, which no change of tone can confuse."""
    cell_width, cell_height = width // BITS, height // 16
    filters = [f"drawbox=w=iw:h={2 * cell_height}:c=black:t=fill"]
    for bit in range(BITS):
        for value in (0, 1):
            box = f"x={bit * cell_width}:y={(1 - value) * cell_height}:w={cell_width}:h={cell_height}"
            filters.append(f"drawbox={box}:c=white:t=fill:enable='eq(mod(floor(n/{1 << bit}),2),{value})'")
    return ",".join(filters)


def number_in(luma: Bytes) -> int:
    height, width = luma.shape
    columns = ((np.arange(BITS) + 0.5) * width / BITS).astype(int)
    ones = luma[height // 32, columns] > luma[3 * height // 32, columns]
    return int(ones @ (1 << np.arange(BITS)))


def video_packets(stream: bytes) -> tuple[Numbers, Numbers]:
    """The places of a transport stream's video packets, and which of those start a frame."""
    packets = np.frombuffer(stream, np.uint8, len(stream) // PACKET * PACKET).reshape(-1, PACKET)
    pids = (packets[:, 1].astype(int) & 0x1F) << 8 | packets[:, 2]
    places = np.flatnonzero((pids == VIDEO_PID) & (packets[:, 3] & 0x10 != 0))
    return places, np.flatnonzero(packets[places, 1] & 0x40)


def frame_ends(stream: bytes) -> Numbers:
    """The offset after each frame's last byte."""
    places, starts = video_packets(stream)
    ends: Numbers = (places[np.append(starts[1:], len(places)) - 1] + 1) * PACKET
    return ends


def make_feed(options: argparse.Namespace, folder: Path) -> Feed:
    width, height = (int(side) for side in options.size.split("x"))
    count = (options.seconds + TAIL_SECONDS) * options.fps
    loop = min(count, LOOP_SECONDS * options.fps, 1 << BITS)
    source = ["-f", "lavfi", "-i", f"testsrc2=size={options.size}:rate={options.fps},noise=alls=6:allf=t"]
    if options.clip:
        source = ["-stream_loop", "-1", "-r", str(options.fps), "-i", options.clip]
    rate = str(options.bitrate or round(0.08 * width * height * options.fps))
    picture = ["-an", "-vf", f"scale={width}:{height},format=yuv420p,{spelling_filters(width, height)}"]
    coding = ["-c:v", "libx264", "-preset", "veryfast", "-bf", "0", "-g", str(options.fps)]
    coding += ["-b:v", rate, "-maxrate", rate, "-bufsize", rate, "-frames:v", str(loop)]
    subprocess.run([*FFMPEG, *source, *picture, *coding, folder / "loop.mp4"], check=True)
    repeat = ["-stream_loop", "-1", "-i", str(folder / "loop.mp4"), "-c", "copy", "-frames:v", str(count)]
    stream = subprocess.run([*FFMPEG, *repeat, "-f", "mpegts", "-"], check=True, stdout=subprocess.PIPE).stdout
    ends = frame_ends(stream).tolist()
    view = memoryview(stream)
    return Feed([view[start:end] for start, end in zip([0, *ends], ends, strict=False)], options.fps, loop)


def send_datagrams(link: socket.socket, port: int, frame: memoryview) -> None:
    """Keeps to a link's speed, since a key frame sent all at once could overrun a small socket buffer."""
    start = time.monotonic()
    for offset in range(0, len(frame), DATAGRAM):
        if offset % (32 * DATAGRAM) == 0 and (early := start + 8 * offset / LINK_BITS_A_SECOND - time.monotonic()) > 0:
            time.sleep(early)
        link.sendto(frame[offset : offset + DATAGRAM], ("127.0.0.1", port))


def send_feed(feed: Feed, send: Callable[[memoryview], object], relay: int) -> tuple[Times, Times, float]:
    """Returns when each frame was sent, the relay's memory at each second, and the sender's worst lateness."""
    due = time.monotonic() + START_SECONDS + np.arange(len(feed.frames)) / feed.fps
    sent, memory = [], []
    for number, frame in enumerate(feed.frames):
        time.sleep(max(due[number] - time.monotonic(), 0))
        sent.append(time.monotonic())
        send(frame)
        if number % feed.fps == 0:
            resident = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{relay}/status").read_text())
            if not resident:
                raise SystemExit("the relay ended before the feed did")
            memory.append(int(resident[1]) / 1024)
    return np.array(sent), np.array(memory), 1000 * float(np.max(sent - due))


def receive_y4m(pipe: IO[bytes]) -> tuple[Numbers, Times]:
    """Each frame's number, and when it was whole."""
    header = re.match(rb"YUV4MPEG2 W(\d+) H(\d+) .*C420(?!p)", pipe.readline())
    numbers, times = [], []
    if header:
        width, height = int(header[1]), int(header[2])
        size = width * height * 3 // 2
        while pipe.readline() and len(frame := pipe.read(size)) == size:
            times.append(time.monotonic())
            numbers.append(number_in(np.frombuffer(frame, np.uint8, width * height).reshape(height, width)))
    return np.array(numbers, np.int64), np.array(times)


def receive_stream(connect: Callable[[], int], folder: Path) -> tuple[Numbers, Times]:
    """The same, for a transport stream with no B-frames. `connect` waits for it, and gives its descriptor."""
    parts, times = [], []
    with os.fdopen(connect(), "rb", buffering=0) as source:
        while part := source.read(PIPE_BYTES):
            times.append(time.monotonic())
            parts.append(part)
    stream = b"".join(parts)
    (folder / "received.ts").write_bytes(stream)
    side = 16 * BITS
    shrink = ["-fps_mode", "passthrough", "-vf", f"scale={side}:{side}:flags=neighbor", "-pix_fmt", "gray"]
    decode = [*FFMPEG, "-i", str(folder / "received.ts"), *shrink, "-f", "rawvideo", "-"]
    pictures = np.frombuffer(subprocess.run(decode, check=True, stdout=subprocess.PIPE).stdout, np.uint8)
    numbers = np.array([number_in(luma) for luma in pictures.reshape(-1, side, side)], np.int64)
    ends = frame_ends(stream)
    if len(ends) != len(numbers):
        raise SystemExit(f"only {len(numbers)} of the {len(ends)} frames that came can be decoded")
    return numbers, np.array(times)[np.searchsorted(np.cumsum([len(part) for part in parts]), ends)]


def widen(pipe: int) -> int:
    with suppress(OSError):
        fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
    return pipe


def measure(relay: Callable[[str, str], Command], feed: Feed, options: argparse.Namespace, folder: Path) -> Measurement:
    """Runs the command that `relay` gives for an input and an output."""
    with ExitStack() as stack:
        link = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        with socket.socket(type=socket.SOCK_DGRAM) as free:
            free.bind(("127.0.0.1", 0))
            port = free.getsockname()[1]
        source = "-" if options.pipes else f"udp://127.0.0.1:{port}?localaddr=127.0.0.1"
        target = "-"
        if options.output == "h264" and not options.pipes:
            server = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            server.settimeout(START_SECONDS + options.seconds)
            target = f"tcp://127.0.0.1:{server.getsockname()[1]}"
        elif options.output == "h264":
            target = str(folder / "pipe.ts")  # standard output, by a name that tells its container
            with suppress(FileExistsError):
                Path(target).symlink_to("/dev/stdout")

        receiver = stack.enter_context(ThreadPoolExecutor(1))
        process = subprocess.Popen(relay(source, target), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        stack.callback(process.kill)
        assert process.stdin and process.stdout
        into, out = widen(process.stdin.fileno()), widen(process.stdout.fileno())
        if options.output == "y4m":
            receiving = receiver.submit(receive_y4m, process.stdout)
        elif options.pipes:
            receiving = receiver.submit(receive_stream, partial(os.dup, out), folder)
        else:
            receiving = receiver.submit(receive_stream, lambda: server.accept()[0].detach(), folder)

        send = partial(os.write, into) if options.pipes else partial(send_datagrams, link, port)
        sent, memory, late_sending = send_feed(feed, send, process.pid)
        process.terminate()
        process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            process.wait(3)
        process.terminate()  # FFmpeg ends a wait for datagrams only at a second signal
        numbers, received = receiving.result()

    # A number belongs to the latest frame that had it.
    latest = np.searchsorted(sent, received) - 1
    frames = latest - (latest - numbers) % feed.loop
    delays = np.full(len(sent), np.nan)
    delays[frames] = 1000 * (received - sent[frames])
    return Measurement(delays[: options.seconds * feed.fps], memory[: options.seconds], late_sending)


def ffmpeg_relay(options: argparse.Namespace, source: str, target: str) -> Command:
    """It does no work on the picture. For a stream it does not even decode, so that is a floor."""
    low_delay = ["-fflags", "nobuffer", "-flags", "low_delay", "-probesize", "32", "-analyzeduration", "0"]
    output = ["-fps_mode", "passthrough", "-f", "yuv4mpegpipe"]
    if options.output == "h264":
        low_delay = ["-analyzeduration", "500000"]
        output = ["-c", "copy", "-f", "mpegts", "-muxdelay", "0"]
    return [*FFMPEG, "-v", "fatal", *low_delay, "-i", source, *output, "-flush_packets", "1", target]


def framepipe_relay(options: argparse.Namespace, stats: Path, source: str, target: str) -> Command:
    live = ["--latency", "low"] if options.pipes else []
    return [
        options.program,
        "run",
        options.config,
        source,
        "-o",
        target,
        "-q",
        "--stats",
        str(stats),
        *live,
        *options.more,
    ]


def print_delays(results: dict[str, Measurement], settled: int) -> None:
    print("\n| relay | median, ms | 99th percentile | worst | first frame | frames lost | sender late by, at most |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, result in results.items():
        came = result.delays[~np.isnan(result.delays)]
        if not came.size:
            raise SystemExit(f"no frame came from {name}")
        median, high, worst = np.nanpercentile(result.delays[settled:], [50, 99, 100])
        lost = f"{result.delays.size - came.size} of {result.delays.size}"
        print(
            f"| {name} | {median:.1f} | {high:.1f} | {worst:.1f} | {came[0]:.0f} | {lost} | {result.late_sending:.1f} |"
        )


def print_course(result: Measurement, fps: int) -> None:
    print("\n| framepipe, up to second | median, ms | worst | frames lost | resident MiB |\n|--:|--:|--:|--:|--:|")
    for seconds in np.array_split(np.arange(result.memory.size), min(10, result.memory.size)):
        delays = result.delays[seconds[0] * fps : (seconds[-1] + 1) * fps]
        median, worst = np.nanpercentile(delays, [50, 100])
        lost = np.isnan(delays).sum()
        print(f"| {seconds[-1] + 1} | {median:.1f} | {worst:.1f} | {lost} | {result.memory[seconds[-1]]:.1f} |")


def print_own_figures(stats: Path) -> None:
    *batches, summary = (json.loads(line) for line in stats.read_text().splitlines())
    encoders = ", ".join(output["encoder"] for output in summary["outputs"])
    print(f"\n{summary['backend']}, {summary['decoder']}, {encoders}; {summary['frames_dropped']} frames dropped")
    medians = (
        f"{part} {np.median([batch[f'{part}_ms'] for batch in batches]):.1f}"
        for part in ("decode", "upload", "compute", "download", "encode", "latency")
    )
    print(f"median ms for a batch, of {summary['frames'] / len(batches):.2f} frames on average: {', '.join(medians)}")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("more", nargs="*", help="further options of `framepipe run`, after --")
    parser.add_argument("--program", default="framepipe")
    parser.add_argument("--config", default="equalize")
    parser.add_argument("--size", default="1280x720")
    parser.add_argument("--fps", type=int, default=30)
    parser.add_argument("--bitrate", type=int, help="of the feed; by default 0.08 bits a pixel")
    parser.add_argument("--clip", help="footage for the feed, in place of a noisy test pattern")
    parser.add_argument("--seconds", type=int, default=20)
    parser.add_argument("--settle", type=int, default=3, help="the first seconds, which the first table leaves out")
    parser.add_argument("--output", choices=["y4m", "h264"], default="y4m", help="h264 is MPEG-TS over TCP")
    parser.add_argument("--pipes", action="store_true", help="in place of UDP and TCP; implied if FFmpeg lacks them")
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    if options.settle >= options.seconds:
        parser.error("--seconds must be more than --settle")
    protocols = subprocess.run([*FFMPEG, "-protocols"], check=True, capture_output=True, text=True).stdout
    options.pipes |= "udp" not in protocols.split()
    return options


def main() -> None:
    options = parse_options()
    print(
        f"{options.size} at {options.fps} fps over {'pipes' if options.pipes else 'UDP'}, through {options.config},"
        f" to {options.output}, for {options.seconds} s"
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        feed = make_feed(options, folder)
        stats = folder / "stats.jsonl"
        results = {"framepipe": measure(partial(framepipe_relay, options, stats), feed, options, folder)}
        if not options.no_peer:
            results["FFmpeg"] = measure(partial(ffmpeg_relay, options), feed, options, folder)
        print_delays(results, options.settle * options.fps)
        print_course(results["framepipe"], options.fps)
        print_own_figures(stats)


if __name__ == "__main__":
    main()
