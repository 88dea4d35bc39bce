"""`framepipe run`, as a function."""

import json
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypedDict, Unpack, overload

from framepipe import _native
from framepipe._arguments import Chain, Config, Overrides, PathLike, Time, config_source, path_text, trim
from framepipe._calls import interruptibly, library_call, logger
from framepipe._errors import Error, UsageError
from framepipe._records import BatchRecord, Summary


class RunOptions(TypedDict, total=False):
    """The options of `framepipe run`, under the same names."""

    output: PathLike | None
    output_dir: PathLike | None
    no_output: bool
    overwrite: bool
    skip_existing: bool
    start: Time
    duration: Time | None
    frames: int | None
    fps: float
    set: Overrides
    add: Chain | None


@dataclass(frozen=True)
class RunPart:
    """One input of a run. Run with just this input and folder, it gets the same outputs."""

    input: str
    output_dir: str
    outputs: list[str]
    """The files that it would write: for a video's images, their CSV."""
    is_done: bool
    """All its outputs exist, and are to be skipped."""


@overload
def run(  # type: ignore[overload-overlap]  # a str is an iterable too
    config: Config,
    input: PathLike,
    *,
    on_batch: Callable[[BatchRecord], object] | None = None,
    stop: threading.Event | None = None,
    **options: Unpack[RunOptions],
) -> Summary: ...


@overload
def run(
    config: Config,
    input: Iterable[PathLike],
    *,
    on_batch: Callable[[BatchRecord], object] | None = None,
    stop: threading.Event | None = None,
    **options: Unpack[RunOptions],
) -> list[Summary]: ...


def run(
    config: Config,
    input: PathLike | Iterable[PathLike],
    *,
    on_batch: Callable[[BatchRecord], object] | None = None,
    stop: threading.Event | None = None,
    **options: Unpack[RunOptions],
) -> Summary | list[Summary]:
    """Processes `input` as `config` says: a YAML file, the name of a preset or a stage, or a dict of the same keys.

    Returns the summary; for a list of inputs, which may hold folders, a list of them. If an input fails, the rest
    are still processed, and then its error is raised, with all the summaries in `summaries`.

    `on_batch` gets each batch's record, on the calling thread. Setting `stop` ends the run early, with the status
    `interrupted`. That, Ctrl-C and an exception from `on_batch` each leave playable partial files.
    """
    request = _request(config, input, options)
    if isinstance(input, str | os.PathLike) and os.path.isdir(input):  # noqa: PTH112 - Path raises for a long name
        raise UsageError(f"a folder gives a list of summaries, so pass it in a list: [{path_text(input)!r}]")
    summaries = run_request(request, on_batch, stop)
    return summaries[0] if isinstance(input, str | os.PathLike) else summaries


def run_request(
    request: _native.RunRequest | _native.RunArguments,
    on_batch: Callable[[BatchRecord], object] | None,
    stop: threading.Event | None,
) -> list[Summary]:
    """Does the work of `run`, for Python's keywords or for a command line."""
    native_stop = _native.Stop()
    lines: deque[str] = deque()

    def poll() -> None:
        while True:
            if stop is not None and stop.is_set():
                native_stop.request()
            if not lines:
                return
            line = lines.popleft()
            if on_batch is not None and (record := json.loads(line))["type"] == "batch":
                on_batch(record)

    poll()
    results = interruptibly(lambda: _native.run(request, native_stop, lines.append), native_stop, poll)
    summaries = [summary_of(result) for result in results]
    for result in results:
        try:
            result.raise_failure()
        except Exception as cause:
            error = (type(cause) if isinstance(cause, Error) else Error)(result.error)
            error.summaries = summaries
            raise error from None
    return summaries


def split_run(config: Config, input: PathLike | Iterable[PathLike], **options: Unpack[RunOptions]) -> list[RunPart]:
    """Checks all that `run` checks before it begins, and lists the inputs, to share out among processes."""
    return split_request(_request(config, input, options))


def split_request(request: _native.RunRequest | _native.RunArguments) -> list[RunPart]:
    with library_call():
        parts = _native.split_run(request)
    return [RunPart(part.input, part.output_dir, part.outputs, part.is_done) for part in parts]


def summary_of(result: _native.RunResult) -> Summary:
    """Also warns of damage, which a caller who never looks at the summary would miss."""
    summary: Summary = json.loads(result.json)
    summary["input"] = result.input  # JSON cannot hold a name that is not UTF-8
    for output, path in zip(summary["outputs"], result.outputs, strict=True):
        output["path"] = path
    if summary["status"] == "damaged":
        logger.warning("%s", result.error)
    return summary


def _request(config: Config, input: PathLike | Iterable[PathLike], options: RunOptions) -> _native.RunRequest:
    for name in options.keys() - RunOptions.__annotations__.keys():
        raise TypeError(f"unknown option {name!r}; the options are {', '.join(RunOptions.__annotations__)}")
    existing = _native.ExistingOutputs.REFUSE
    if options.get("overwrite") and options.get("skip_existing"):
        raise UsageError("overwrite excludes skip_existing")
    if options.get("overwrite"):
        existing = _native.ExistingOutputs.OVERWRITE
    if options.get("skip_existing"):
        existing = _native.ExistingOutputs.SKIP
    output = options.get("output")
    return _native.RunRequest(
        config=config_source(config, options.get("set"), options.get("add")),
        inputs=[path_text(path) for path in ([input] if isinstance(input, str | os.PathLike) else input)],
        output=None if output is None else path_text(output),
        output_dir=path_text(options.get("output_dir") or ""),
        no_output=bool(options.get("no_output")),
        existing=existing,
        trim=trim(options.get("start", 0), options.get("duration"), options.get("frames")),
        fps=float(options.get("fps", _native.default_fps)),
    )
