"""A GPU pipeline for drone video: `run` makes files, `batches` yields frames, and `apply` takes your own."""

import os

from framepipe import _native
from framepipe._apply import Processor, apply
from framepipe._batches import Batch, Batches, Plane, batches
from framepipe._errors import Error, OutOfMemoryError, UsageError
from framepipe._records import BatchRecord, Summary
from framepipe._run import RunOptions, RunPart, run, split_run

os.environ.setdefault("SVT_LOG", "0")  # or the AV1 encoder prints its settings on standard error

__version__: str = _native.version

__all__ = [
    "Batch",
    "BatchRecord",
    "Batches",
    "Error",
    "OutOfMemoryError",
    "Plane",
    "Processor",
    "RunOptions",
    "RunPart",
    "Summary",
    "UsageError",
    "apply",
    "batches",
    "run",
    "split_run",
]
