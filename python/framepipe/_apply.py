"""Runs a chain on the caller's own arrays."""

import functools
import threading
from collections.abc import Callable
from contextlib import closing
from typing import Any

from framepipe import _native
from framepipe._arguments import Chain, Overrides, chain_source, integer
from framepipe._calls import interruptibly, library_call, logger
from framepipe._errors import UsageError
from framepipe._frameworks import Framework, framework_of

_FULL_DEPTHS = {"uint8": 8, "uint16": 16}


class Processor:
    """`apply` for a loop: it keeps its set-up and its memory from one array to the next of the same frame format.

    On a GPU, a call only queues the work on the current stream.
    """

    def __init__(
        self, chain: Chain, *, depth: int | None = None, fps: float = _native.default_fps, set: Overrides = None
    ) -> None:
        self._remake = functools.partial(Processor, chain, depth=depth, fps=fps, set=set)
        self._source = chain_source(chain, set)
        self._depth = None if depth is None else integer("depth", depth)
        self._fps = float(fps)
        self._lock = threading.Lock()
        self._prepared: _native.Processor | None = None
        self._is_in_clip = False
        self._frames_unreturned = 0  # of this clip: held back, or dropped
        _native.check_config(self._source)

    def __reduce__(self) -> tuple[Callable[[], "Processor"], tuple[()]]:
        return self._remake, ()

    def __call__(self, array: Any, *, more: bool = False) -> Any:
        """With `more`, the next call goes on with the same clip, and gives any frames that this one holds back."""
        framework = framework_of(array)
        format = self._format_of(array, framework)
        with self._lock, framework.on_device(), library_call():
            processor = self._prepare(format)
            frames = integer("the number of frames", len(array))
            room = frames if more else frames + min(processor.most_frames_held(), self._frames_unreturned)
            try:
                results = _process(processor, framework.contiguous(array), framework, room, more)
            except BaseException:
                self._prepared = None  # not closed, since a second Ctrl-C leaves it still at work
                raise
            self._is_in_clip = more
            self._frames_unreturned = self._frames_unreturned + frames - len(results[0]) if more else 0
            return results if processor.makes_levels() else results[0]

    def close(self) -> None:
        """Waits for the work, frees the memory, and forgets any clip. A later call sets up again."""
        with self._lock, library_call():
            self._release()

    def _prepare(self, format: _native.ArrayFormat) -> _native.Processor:
        if self._prepared is not None and self._prepared.is_open():
            if self._prepared.input() == format:
                return self._prepared
            if self._is_in_clip:
                raise UsageError("the frames' size, type or device changed within a clip")
        self._release()
        self._prepared = _native.open_processor(self._source, format, self._fps)
        return self._prepared

    def _release(self) -> None:
        if self._prepared is not None:
            self._prepared.close()
        self._prepared, self._is_in_clip, self._frames_unreturned = None, False, 0

    def _format_of(self, array: Any, framework: Framework) -> _native.ArrayFormat:
        dtype_name = framework.dtype_name(array)
        if dtype_name not in _FULL_DEPTHS:
            raise TypeError(f"the frames must be uint8 or uint16, not {dtype_name}")
        shape = list(array.shape)
        if len(shape) < 3 or shape[3:] not in ([], [3]):
            raise UsageError(f"the frames must be [N, H, W] or [N, H, W, 3], not {shape}")
        if shape[2:] == [3]:
            logger.warning("%s is taken as grey frames, 3 pixels wide; one RGB picture is [1, H, W, 3]", shape)
        return _native.ArrayFormat(
            width=integer("the width", shape[2]),
            height=integer("the height", shape[1]),
            channels=3 if len(shape) == 4 else 1,
            type=_native.SampleType[dtype_name],
            depth=_FULL_DEPTHS[dtype_name] if self._depth is None else self._depth,
            gpu=framework.gpu,
        )


def apply(
    chain: Chain, array: Any, *, depth: int | None = None, fps: float = _native.default_fps, set: Overrides = None
) -> Any:
    """Runs `chain`, written as in a config, on the frames of a NumPy, PyTorch or CuPy array, where they are.

    The array is `[N, H, W]` or, for RGB, `[N, H, W, 3]`, in full range: uint8, or uint16 with `depth` bits in use (16).
    `fps` times the frames for `select` and `smooth`. Returns a new array of the same kind, which is float32 for
    coefficients; or for a pyramid, a list of them. On a GPU, the work follows the current stream, and is waited for.
    """
    with closing(Processor(chain, depth=depth, fps=fps, set=set)) as processor:
        return processor(array)


def _process(processor: _native.Processor, array: Any, framework: Framework, room: int, more: bool) -> list[Any]:
    results = [
        framework.empty((room, out.height, out.width, *([3] if out.channels == 3 else [])), out.type.name)
        for out in processor.outputs()
    ]
    stream, stop = framework.current_stream(), _native.Stop()

    def work() -> int:
        outputs = [framework.address(result) for result in results]
        return processor.process(framework.address(array), len(array), outputs, room, more, stream, stop)

    # On a GPU this only queues work, and the current stream may be this thread's own.
    written = interruptibly(work, stop) if framework.gpu is None else work()
    return results if written == room else [framework.copy(result[:written]) for result in results]
