"""What goes to the workers, and what comes back."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

from framepipe import BatchRecord, Summary, _native

Flags = list[tuple[str, str]]
"""Options of `framepipe run`, each as its long name and its value, or "" if it takes none. A later one wins."""

StatusWithoutWork = Literal["failed", "skipped", "interrupted"]


@dataclass(frozen=True)
class Job:
    """All that the inputs share."""

    config: str
    flags: Flags
    backend: str  # as the flags set it
    folder: Path  # where relative paths start
    retries: int
    log_level: int
    keeps_batches: bool

    def arguments(self, inputs: Sequence[str], *more_flags: tuple[str, str]) -> _native.RunArguments:
        return _native.make_arguments(self.config, inputs, [*self.flags, *more_flags])


@dataclass(frozen=True)
class Part:
    """One input, with its place among the rest."""

    position: int
    input: str
    output_dir: str
    outputs: list[str]  # those that are to be written


@dataclass
class Outcome:
    """What became of an input. The records are those of its last attempt alone."""

    position: int
    summary: Summary
    is_usage_error: bool = False
    batches: list[BatchRecord] = field(default_factory=list)
    messages: list[tuple[int, str]] = field(default_factory=list)  # each with its logging level

    @classmethod
    def without_work(cls, part: Part, status: StatusWithoutWork, error: str | None = None) -> Self:
        summary: Summary = json.loads(_native.empty_summary_json(_native.RunStatus[status.upper()]))
        summary["input"], summary["error"] = _native.shown_name(part.input), error
        return cls(part.position, summary)

    def to_native(self) -> _native.Summary:
        """For the program's own closing table, messages and exit status."""
        record = self.summary
        return _native.make_summary(
            input=record["input"],
            status=_native.RunStatus[record["status"].upper()],
            error=record["error"],
            is_usage_error=self.is_usage_error,
            frames=record["frames"],
            seconds=record["seconds"],
            backend=_native.Backend[record["backend"].upper()] if record["backend"] else None,
            outputs=[(output["path"], output["bytes"], output.get("bit_rate")) for output in record["outputs"]],
        )
