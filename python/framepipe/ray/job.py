"""What goes to the workers, and what comes back."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Self

from framepipe import BatchRecord, Summary

StatusWithoutWork = Literal["failed", "skipped", "interrupted"]


@dataclass(frozen=True)
class Job:
    """All that the inputs share."""

    config: str
    options: dict[str, Any]  # keywords of framepipe.run
    overrides: dict[str, str]
    folder: Path  # where relative paths start
    retries: int
    log_level: int
    keeps_batches: bool

    @property
    def backend(self) -> str:
        return self.overrides.get("backend", "auto").lower()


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
        summary: Summary = {
            "type": "summary",
            "version": 1,
            "input": part.input,
            "status": status,
            "error": error,
            "frames": 0,
            "seconds": 0.0,
            "fps": 0.0,
            "realtime": 0.0,
            "backend": "",
            "decoder": "",
            "outputs": [],
            "bottleneck": "",
            "peak_host_bytes": 0,
            "peak_device_bytes": 0,
            "dropped_streams": [],
        }
        return cls(part.position, summary)
