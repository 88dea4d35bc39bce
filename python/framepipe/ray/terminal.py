"""What the user reads on standard error, in the program's own style."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path

from framepipe import _native
from framepipe.ray.job import Outcome

log = logging.getLogger("framepipe")


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        # Names and tags come from files, and must not be able to command the terminal.
        return prefix + re.sub(r"[\x00-\x09\x0b-\x1f]", "?", record.getMessage())


def set_up_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    log.addHandler(handler)
    log.propagate = False


def _is_visible(name: str) -> bool:
    path = Path(name)
    try:  # a network file system may remember that it was missing, until its folder is read
        return path.exists() or path in path.parent.iterdir()
    except OSError:
        return False


def log_outcome(outcome: Outcome, ended: int, inputs: int) -> None:
    summary = outcome.summary
    name, status = summary["input"], summary["status"]
    for level, message in outcome.messages:
        log.log(level, "%s", message)
    error = summary["error"]
    if error and status == "failed":  # damage has had its warning
        log.error("%s", outcome.to_native().error_naming_input())
    for output in summary["outputs"]:
        if not _is_visible(output["path"]):
            log.warning("%s is not to be seen from here; is its folder shared?", output["path"])
    if summary["frames"] or error:
        log.info("[%d/%d] %s: %s", ended, inputs, name, status)


def log_closing(summaries: Sequence[_native.Summary], seconds: float) -> None:
    log.info("%s", _native.input_table(summaries))
    log.info("%s", _native.describe_totals(summaries, seconds))
