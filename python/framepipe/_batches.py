"""Processed frames, for the caller's own code."""

import threading
import weakref
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Self

from framepipe import _native
from framepipe._arguments import (
    Chain,
    Config,
    Overrides,
    PathLike,
    Time,
    chain_source,
    config_source,
    integer,
    path_text,
    trim,
)
from framepipe._calls import interruptibly, library_call
from framepipe._errors import Error, UsageError
from framepipe._records import Summary
from framepipe._run import summary_of


@dataclass(frozen=True, eq=False)
class Plane:
    """An array that `torch.from_dlpack`, `cupy.from_dlpack` or, on the CPU, `numpy.from_dlpack` takes with no copy.

    It is complete, so any stream may use it at once. It stays valid while it, or an array made from it, is held.
    """

    shape: tuple[int, ...]
    dtype: str
    """`uint8`, `uint16` or `float32`."""
    _array: Any = field(repr=False)

    def __dlpack__(self, /, **options: Any) -> Any:
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        kind, number = self._array.__dlpack_device__()
        return kind, number

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        import numpy

        array = numpy.asarray(numpy.from_dlpack(self), dtype)
        return array.copy() if copy else array


@dataclass(frozen=True, eq=False)
class Batch:
    """Processed frames, as stored: `rotation` and `mirrored` say how to show them."""

    planes: tuple[Plane, ...]
    """Y; or Y, U and V; or R, G and B; then any alpha. Each is `[N, H, W]`."""
    rgb: Plane | None
    """R, G and B as one `[N, 3, H, W]` in the same memory; None unless the frames are RGB."""
    pts: list[int]
    """Each frame's timestamp in `time_base`, as an output would have it."""
    time_base: Fraction
    seconds: list[float]
    """Each frame's time since the input's first shown frame."""
    index: list[int]
    """Each frame's number among the input's shown frames."""
    level: int
    sigma: float
    """The blur of a pyramid's level."""
    pixel_format: str
    depth: int
    full_range: bool
    mirrored: bool
    """Left to right, before the rotation."""
    rotation: int
    """Degrees clockwise."""

    def __len__(self) -> int:
        return len(self.pts)


class Batches:
    """The iterator that `batches` returns. Closing it, or letting go of it, ends the work."""

    summary: Summary | None
    """What `run` would return, once the frames have ended."""

    def __init__(self, reader: _native.Reader, stop: _native.Stop) -> None:
        self.summary = None
        self._reader = reader
        self._stop = stop
        self._lock = threading.Lock()
        self._close = weakref.finalize(self, _close_reader, reader, stop, self._lock)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Batch:
        if not self._reader.is_open():
            if self._close.alive:
                raise Error("these batches belong to the parent process; call `batches` after the fork")
            raise StopIteration
        try:
            step = interruptibly(self._advance, self._stop)
        except BaseException:
            self.close()
            raise
        if isinstance(step, _native.FrameBatch):
            return _to_batch(step)
        if step is not None:
            self.summary = summary_of(step)
        self.close()
        raise StopIteration

    def close(self) -> None:
        """Frees the decoder and its memory. Batches that are still held stay valid."""
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _advance(self) -> _native.FrameBatch | _native.RunResult | None:
        with self._lock:
            return (self._reader.next() or self._reader.result()) if self._close.alive else None


def batches(
    input: PathLike,
    chain: Chain | None = None,
    batch: int = 8,
    *,
    config: Config | None = None,
    start: Time = 0,
    duration: Time | None = None,
    frames: int | None = None,
    fps: float = _native.default_fps,
    set: Overrides = None,
    add: Chain | None = None,
) -> Batches:
    """Decodes `input`, runs `chain` on it, and yields `batch` frames at a time; the last may have fewer.

    The frames stay where the chain ran, which is the GPU if there is one. A pyramid yields each of its levels in turn
    for the same frames. In place of `chain`, a `config` gives its shared chain and its settings.
    """
    if chain is not None and config is not None:
        raise UsageError("chain excludes config")
    if config is None:
        source = chain_source(() if chain is None else chain, set, add)
    else:
        source = config_source(config, set, add)
    arguments = source, path_text(input), integer("batch", batch), trim(start, duration, frames), float(fps)
    stop = _native.Stop()
    return interruptibly(lambda: Batches(_native.open_reader(*arguments, stop), stop), stop)


def _close_reader(reader: _native.Reader, stop: _native.Stop, lock: "threading.Lock") -> None:
    if reader.is_open():  # which it is not in a forked child
        stop.request()
        with suppress(SystemExit), library_call(), lock:
            reader.close()


def _to_batch(batch: _native.FrameBatch) -> Batch:
    times, formats, rgb = batch.times, batch.formats(), batch.rgb()
    planes = tuple(
        Plane((len(times), format.height, format.width), format.type.name, array)
        for format, array in zip(formats, batch.planes(), strict=True)
    )
    return Batch(
        planes=planes,
        rgb=None if rgb is None else Plane((len(times), 3, *planes[0].shape[1:]), planes[0].dtype, rgb),
        pts=[time.pts for time in times],
        time_base=Fraction(batch.time_base_num, batch.time_base_den),
        seconds=[time.seconds for time in times],
        index=[time.index for time in times],
        level=batch.level,
        sigma=batch.sigma,
        pixel_format=batch.pixel_format,
        depth=formats[0].depth,
        full_range=batch.full_range,
        mirrored=batch.mirrored,
        rotation=batch.rotation,
    )
