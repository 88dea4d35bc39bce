"""`framepipe-ray`, from its arguments to its exit status."""

import importlib.util
import logging
import os
import signal
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import framepipe
from framepipe import _native
from framepipe._run import split_request
from framepipe.ray import arguments, cluster, terminal
from framepipe.ray.arguments import CommandLine
from framepipe.ray.interrupts import Interrupts
from framepipe.ray.job import Outcome, Part
from framepipe.ray.stats import StatsFile

log = logging.getLogger("framepipe")


def _refuse_stream(path: str) -> None:
    is_ours = path == "-" or path.startswith(("/dev/std", "/dev/fd/", "/proc/self/"))
    if is_ours or (os.access(path, os.F_OK) and Path(path).is_fifo()):
        raise framepipe.UsageError(f"'{path}' is a stream, which workers cannot share; use a file")


def _split(line: CommandLine) -> tuple[list[Part], list[Part]]:
    """Returns the inputs that are done already, and the rest."""
    job = line.job
    for path in (job.config, *line.inputs):
        _refuse_stream(path)
    pieces = split_request(line.whole)
    done: list[Part] = []
    rest: list[Part] = []
    for position, piece in enumerate(pieces):
        for path in piece.outputs:
            _refuse_stream(path)
        part = Part(position, piece.input, piece.output_dir, piece.outputs)
        (done if piece.is_done else rest).append(part)
    return done, rest


def _run(line: CommandLine) -> int:
    start = time.monotonic()
    log.setLevel(line.job.log_level)
    if importlib.util.find_spec("ray") is None:
        raise framepipe.Error("Ray is not installed; run: pip install 'framepipe[ray]'")
    done, rest = _split(line)
    interrupts = Interrupts()
    outcomes: list[Outcome] = []
    with ExitStack() as stack:
        stats = StatsFile(line.whole, interrupts.should_stop) if line.whole.stats_path else None

        def report(outcome: Outcome) -> None:
            outcomes.append(outcome)
            terminal.log_outcome(outcome, len(outcomes), len(done) + len(rest))
            if stats:
                stats.write(outcome)
            outcome.batches.clear()

        for part in done:
            report(Outcome.without_work(part, "skipped"))
        if interrupts.should_stop():
            for part in rest:
                report(Outcome.without_work(part, "interrupted"))
        elif rest:
            stack.enter_context(cluster.connect(line.address))
            from framepipe.ray.pool import WorkerPool  # it imports Ray

            for outcome in WorkerPool(line.job, rest).outcomes(interrupts.should_stop):
                report(outcome)
        outcomes.sort(key=lambda outcome: outcome.position)
        summaries = [outcome.to_native() for outcome in outcomes]
        terminal.log_closing(summaries, time.monotonic() - start)
    if stats and stats.is_cut_short:
        return _native.signal_exit_status(interrupts.first)
    return _native.exit_status(summaries, interrupts.first, stats is not None and stats.has_failed)


def main() -> int:
    terminal.set_up_logging()
    try:
        return _run(arguments.parse(sys.argv[1:]))
    except framepipe.Error as error:
        log.error("%s", error)
        return _native.exit_usage if isinstance(error, framepipe.UsageError) else _native.exit_failed
    except KeyboardInterrupt:
        return _native.signal_exit_status(signal.SIGINT)
