"""The file that `--stats` names."""

import json
import logging
import os
import sys
from contextlib import suppress
from pathlib import Path

import framepipe
from framepipe.ray.job import Outcome

log = logging.getLogger("framepipe")

_RECORD_START = b'{"type":'


def _holds_something_else(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_RECORD_START)) not in (b"", _RECORD_START)


class StatsFile:
    """A record that cannot be written is no reason to lose the footage, so the run goes on."""

    def __init__(self, name: str) -> None:
        self.has_failed = False
        self._name = name
        path = Path(name)
        try:
            if name == "-":
                self._file = os.fdopen(sys.stdout.fileno(), "wb", closefd=False)
            elif _holds_something_else(path):  # it may be an input, a sidecar or the config
                raise framepipe.UsageError(f"--stats would replace {name}, which holds no records")
            else:
                path.parent.mkdir(parents=True, exist_ok=True)
                self._file = path.open("wb")
        except OSError as error:
            raise framepipe.Error(f"cannot write {name}: {error.strerror}") from error

    def write(self, outcome: Outcome) -> None:
        if self.has_failed:
            return
        try:
            for record in (*outcome.batches, outcome.summary):
                line = json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n"
                # A file's name need not be UTF-8, and JSON must be.
                self._file.write(os.fsencode(line).decode(errors="replace").encode())
            self._file.flush()
        except OSError as error:
            self.has_failed = True
            log.error("cannot write %s: %s", self._name, error.strerror)

    def close(self) -> None:
        with suppress(OSError):  # each write was flushed, and its failure reported
            self._file.close()
