"""The actors: workers, which each process one input at a time, and the ledger that they share."""

import asyncio
import logging
import os
import threading
import time
from collections import Counter
from dataclasses import replace
from typing import Any

import ray

import framepipe
from framepipe import _native
from framepipe._run import run_request, split_request
from framepipe.ray.cluster import Share
from framepipe.ray.job import Job, Outcome, Part

log = logging.getLogger("framepipe")

_LOCKED = "another run is writing it"
_LOCK_SECONDS = 120  # an NFS server frees a dead node's locks after 90
_LOCK_POLL_SECONDS = 0.5


class Ledger:
    """Remembers what a worker forgets when it dies. It runs on the command's own node."""

    def __init__(self) -> None:
        self._attempts: Counter[int] = Counter()
        self._stopped = asyncio.Event()

    async def begin(self, position: int) -> int:
        """Notes an attempt at an input, and returns how many came before it."""
        self._attempts[position] += 1
        return self._attempts[position] - 1

    async def stop(self) -> None:
        self._stopped.set()

    async def wait_for_stop(self) -> None:
        await self._stopped.wait()


class _Messages(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.kept: list[tuple[int, str]] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.kept.append((record.levelno, record.getMessage()))


class Worker:
    def __init__(self, job: Job, share: Share) -> None:
        defaults = [("--set", f"{key}={value}") for key, value in share.settings().items()]
        self._job = replace(job, flags=defaults + job.flags)
        self._stop = threading.Event()
        self._is_watching_for_stop = False

        self._messages = _Messages()
        log.addHandler(self._messages)
        log.propagate = False
        # Its notes, such as the back end that it took, would be the same for every input.
        log.setLevel(logging.DEBUG if job.log_level == logging.DEBUG else logging.WARNING)

    def check(self, version: str, landmark: str | None) -> str | None:
        """Returns the actor's id. Raises if this worker would fail every input, so that it is given none."""
        if version != framepipe.__version__:
            raise framepipe.Error(f"it has framepipe {framepipe.__version__}, not {version}")
        for path in filter(None, (str(self._job.folder), landmark)):
            if not (self._job.folder / path).exists():
                raise framepipe.Error(f"it does not see {path}; the storage must be shared")
        if landmark:
            os.chdir(self._job.folder)
            split_request(self._job.arguments([landmark], ("--no-output", "")))
        return ray.get_runtime_context().get_actor_id()

    def process(self, part: Part, ledger: Any) -> Outcome:
        """The ledger comes with each call, since Ray warns of handles among a restartable actor's arguments."""
        if not self._is_watching_for_stop:
            ledger.wait_for_stop.remote().future().add_done_callback(lambda _: self._stop.set())
            self._is_watching_for_stop = True
        self._messages.kept = []
        deaths: int = ray.get(ledger.begin.remote(part.position))
        if deaths > self._job.retries:
            times = "once" if deaths == 1 else f"{deaths} times"
            return Outcome.without_work(part, "failed", f"its worker died {times}")
        try:
            os.chdir(self._job.folder)
            outcome = self._run_again(part) if deaths else self._run(part)
        except (framepipe.Error, OSError) as error:
            outcome = Outcome.without_work(part, "failed", str(error))
        outcome.messages = self._messages.kept
        return outcome

    def _run(self, part: Part) -> Outcome:
        batches: list[framepipe.BatchRecord] = []
        is_usage_error = False
        arguments = self._job.arguments([part.input], ("--output-dir", part.output_dir))
        try:
            [summary] = run_request(arguments, batches.append if self._job.keeps_batches else None, self._stop)
        except framepipe.Error as error:
            if not error.summaries:
                raise
            summary, is_usage_error = error.summaries[0], isinstance(error, framepipe.UsageError)
        return Outcome(part.position, summary, is_usage_error, batches)

    def _run_again(self, part: Part) -> Outcome:
        """The dead worker's partial files are replaced, but its locks may outlive it a while."""
        log.warning("%s: its worker died, so it was started again", _native.shown_name(part.input))
        deadline = time.monotonic() + _LOCK_SECONDS
        while True:
            # What it finished is made again too, so that the summary covers every output.
            if ("--overwrite", "") not in self._job.flags:
                for path in part.outputs:
                    _native.mark_unfinished(path)
            outcome = self._run(part)
            if _LOCKED not in (outcome.summary["error"] or "") or time.monotonic() > deadline:
                return outcome
            del self._messages.kept[1:]
            self._stop.wait(_LOCK_POLL_SECONDS)
