"""The actor that processes inputs, one at a time."""

import logging
import os
import threading
import time
from pathlib import Path
from typing import Any

import ray

import framepipe
from framepipe.ray.job import Job, Outcome, Part
from framepipe.ray.shares import Share

log = logging.getLogger("framepipe")

_LOCKED = "another run is writing it"
_LOCK_SECONDS = 120  # an NFS server frees a dead node's locks after 90
_LOCK_POLL_SECONDS = 0.5


class _Messages(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.kept: list[tuple[int, str]] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.kept.append((record.levelno, record.getMessage()))


class Worker:
    def __init__(self, job: Job, share: Share) -> None:
        self._job = job
        self._options = job.options | {"set": share.settings() | job.overrides}
        self._stop = threading.Event()
        self._is_watching_for_stop = False

        self._messages = _Messages()
        log.addHandler(self._messages)
        log.propagate = False
        # Its notes, such as the back end that it took, would be the same for every input.
        log.setLevel(logging.DEBUG if job.log_level == logging.DEBUG else logging.WARNING)

    def check(self, version: str, landmark: str | None) -> str | None:
        """Returns the actor's id. Raises if it would fail every input, and so use them all up."""
        if version != framepipe.__version__:
            raise framepipe.Error(f"it has framepipe {framepipe.__version__}, not {version}")
        for path in filter(None, (str(self._job.folder), landmark)):
            if not (self._job.folder / path).exists():
                raise framepipe.Error(f"it does not see {path}; the storage must be shared")
        if landmark:
            os.chdir(self._job.folder)
            framepipe.split_run(self._job.config, [landmark], no_output=True, set=self._job.overrides)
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
            outcome = self._run_again(part) if deaths else self._run(part, self._options)
        except (framepipe.Error, OSError) as error:
            outcome = Outcome.without_work(part, "failed", str(error))
        outcome.messages = self._messages.kept
        return outcome

    def _run(self, part: Part, options: dict[str, Any]) -> Outcome:
        batches: list[framepipe.BatchRecord] = []
        is_usage_error = False
        try:
            summary = framepipe.run(
                self._job.config,
                part.input,
                output_dir=part.output_dir,
                on_batch=batches.append if self._job.keeps_batches else None,
                stop=self._stop,
                **options,
            )
        except framepipe.Error as error:
            if not error.summaries:
                raise
            summary, is_usage_error = error.summaries[0], isinstance(error, framepipe.UsageError)
        return Outcome(part.position, summary, is_usage_error, batches)

    def _run_again(self, part: Part) -> Outcome:
        """The dead worker's partial files are replaced, but its locks may outlive it a while."""
        log.warning("%s: its worker died, so it was started again", part.input)
        deadline = time.monotonic() + _LOCK_SECONDS
        while True:
            outcome = self._run(part, self._reclaim_outputs(part))
            if _LOCKED not in (outcome.summary["error"] or "") or time.monotonic() > deadline:
                return outcome
            del self._messages.kept[1:]
            self._stop.wait(_LOCK_POLL_SECONDS)

    def _reclaim_outputs(self, part: Part) -> dict[str, Any]:
        """Returns options that redo what the dead worker finished, for a summary of the whole."""
        finished = [path for path in map(Path, part.outputs) if path.is_file()]
        if not finished:
            return self._options  # it may have died before the checks that overwriting waives
        overwriting: dict[str, Any] = self._options | {"overwrite": True, "skip_existing": False}
        [whole] = framepipe.split_run(self._job.config, [part.input], output_dir=part.output_dir, **overwriting)
        if len(whole.outputs) == len(part.outputs):
            return overwriting
        for path in finished:  # the other outputs are older than this run, and are to be kept
            path.unlink()
        return self._options
