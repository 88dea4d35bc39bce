"""The file that `--stats` names."""

import json
import logging
import os
from collections.abc import Callable

import framepipe
from framepipe import _native
from framepipe._calls import Result, interruptibly
from framepipe.ray.job import Outcome

log = logging.getLogger("framepipe")


class StatsFile:
    """A record that cannot be written is no reason to lose the footage, so the run goes on."""

    def __init__(self, line: _native.RunArguments, should_stop: Callable[[], bool]) -> None:
        self.has_failed = False
        self._should_stop = should_stop
        self._stop = _native.Stop()
        self._file = self._until_stopped(lambda: _native.open_stats(line, self._stop))

    @property
    def is_cut_short(self) -> bool:
        """It is a pipe that was not being read when the command was stopped."""
        return self._file.is_cut_short

    def write(self, outcome: Outcome) -> None:
        if self.has_failed:
            return
        records = (*outcome.batches, outcome.summary)
        lines = "".join(json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n" for record in records)
        # A file's name need not be UTF-8, and JSON must be.
        text = os.fsencode(lines).decode(errors="replace").encode()
        try:
            self._until_stopped(lambda: self._file.write(text))
        except framepipe.Error as error:
            self.has_failed = True
            log.error("%s", error)

    def _until_stopped(self, call: Callable[[], Result]) -> Result:
        def poll() -> None:
            if self._should_stop():
                self._stop.request()

        return interruptibly(call, self._stop, poll)
