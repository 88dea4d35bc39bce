"""What the user reads on standard error, in the program's own style."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from framepipe import Summary
from framepipe.ray.job import Outcome

log = logging.getLogger("framepipe")

_STATUSES = ("ok", "damaged", "failed", "skipped", "interrupted")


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


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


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
        log.error("%s", error if name in error else f"{name}: {error}")
    for output in summary["outputs"]:
        if not _is_visible(output["path"]):
            log.warning("%s is not to be seen from here; is its folder shared?", output["path"])
    if summary["frames"] or error:
        log.info("[%d/%d] %s: %s", ended, inputs, name, status)


def _row(summary: Summary) -> list[str]:
    outputs = summary["outputs"]
    result = summary["error"] or (outputs[0]["path"] if outputs else "")
    if not summary["error"] and len(outputs) > 1:
        result += f" and {len(outputs) - 1} more"
    figures = [str(summary["frames"]), f"{summary['seconds']:.2f}", f"{summary['fps']:.1f}"]
    return [summary["input"], summary["status"], *figures, summary["backend"], result]


def log_closing(summaries: Sequence[Summary], seconds: float) -> None:
    rows = [["input", "status", "frames", "seconds", "fps", "back end", "result"]]
    rows += map(_row, summaries)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        log.info("%s", "  ".join(map(str.ljust, row, widths)).rstrip())

    statuses = Counter[str](summary["status"] for summary in summaries)
    frames = sum(summary["frames"] for summary in summaries)
    log.info(
        "%s: %s; %s in %.2f s, %.1f fps",
        _counted(len(summaries), "input"),
        ", ".join(f"{statuses[status]} {status}" for status in _STATUSES if statuses[status]),
        _counted(frames, "frame"),
        seconds,
        frames / seconds,
    )
