"""`framepipe-ray`, from its arguments to its exit status."""

import importlib.util
import logging
import os
import sys
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import framepipe
from framepipe.ray import arguments, cluster, terminal
from framepipe.ray.arguments import CommandLine
from framepipe.ray.interrupts import Interrupts
from framepipe.ray.job import Outcome, Part
from framepipe.ray.stats import StatsFile

log = logging.getLogger("framepipe")

_DONE, _FAILED, _USAGE, _DAMAGED, _INTERRUPTED = 0, 1, 2, 3, 130


def _refuse_stream(path: str) -> None:
    is_ours = path == "-" or path.startswith(("/dev/std", "/dev/fd/", "/proc/self/"))
    if is_ours or (os.access(path, os.F_OK) and Path(path).is_fifo()):
        raise framepipe.UsageError(f"'{path}' is a stream, which workers cannot share; use a file")


def _split(line: CommandLine) -> tuple[list[Part], list[Part]]:
    """Returns the inputs that are done already, and the rest."""
    job = line.job
    for path in (job.config, *line.inputs):
        _refuse_stream(path)
    pieces = framepipe.split_run(job.config, line.inputs, output_dir=line.output_dir, set=job.overrides, **job.options)
    done: list[Part] = []
    rest: list[Part] = []
    for position, piece in enumerate(pieces):
        for path in piece.outputs:
            _refuse_stream(path)
            if line.stats and os.path.realpath(path) == os.path.realpath(line.stats):
                raise framepipe.UsageError(f"--stats and an output would both be written to {path}")
        part = Part(position, piece.input, piece.output_dir, piece.outputs)
        (done if piece.is_done else rest).append(part)
    return done, rest


def _exit_status(outcomes: Sequence[Outcome], interrupts: Interrupts) -> int:
    statuses = {outcome.summary["status"] for outcome in outcomes}
    if "interrupted" in statuses and interrupts.should_stop():
        return interrupts.exit_status
    if len(outcomes) == 1 and outcomes[0].is_usage_error:
        return _USAGE
    if statuses & {"failed", "interrupted"}:
        return _FAILED
    return _DAMAGED if "damaged" in statuses else _DONE


def _run(line: CommandLine) -> int:
    start = time.monotonic()
    log.setLevel(line.job.log_level)
    if importlib.util.find_spec("ray") is None:
        raise framepipe.Error("Ray is not installed; run: pip install 'framepipe[ray]'")
    done, rest = _split(line)
    interrupts = Interrupts()
    outcomes: list[Outcome] = []
    with ExitStack() as stack:
        stats = stack.enter_context(closing(StatsFile(line.stats))) if line.stats else None

        def report(outcome: Outcome) -> None:
            outcomes.append(outcome)
            terminal.log_outcome(outcome, len(outcomes), len(done) + len(rest))
            if stats:
                stats.write(outcome)
            outcome.batches.clear()

        for part in done:
            report(Outcome.without_work(part, "skipped"))
        if rest:
            stack.enter_context(cluster.connect(line.address))
            from framepipe.ray.pool import WorkerPool  # it imports Ray

            for outcome in WorkerPool(line.job, rest).outcomes(interrupts.should_stop):
                report(outcome)
        outcomes.sort(key=lambda outcome: outcome.position)
        terminal.log_closing([outcome.summary for outcome in outcomes], time.monotonic() - start)
    return _FAILED if stats and stats.has_failed else _exit_status(outcomes, interrupts)


def main() -> int:
    terminal.set_up_logging()
    try:
        return _run(arguments.parse(sys.argv[1:]))
    except framepipe.Error as error:
        log.error("%s", error)
        return _USAGE if isinstance(error, framepipe.UsageError) else _FAILED
    except KeyboardInterrupt:
        return _INTERRUPTED
