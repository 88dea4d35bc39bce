"""Runs a chain on the caller's own arrays."""

import operator
import threading
from typing import Any

from framepipe import _native
from framepipe._arguments import Chain, Overrides, chain_source
from framepipe._calls import interruptibly, logged
from framepipe._errors import UsageError
from framepipe._frameworks import Framework, framework_of

_FULL_DEPTHS = {"uint8": 8, "uint16": 16}


class Processor:
    """`apply` for a loop: it keeps its set-up and its memory from one array to the next of the same frame format."""

    def __init__(
        self, chain: Chain, *, depth: int | None = None, fps: float = _native.default_fps, set: Overrides = None
    ) -> None:
        self._source = chain_source(chain, set)
        self._depth = None if depth is None else operator.index(depth)
        self._fps = float(fps)
        self._lock = threading.Lock()
        self._prepared: tuple[_native.ArrayFormat, _native.Processor] | None = None

    def __call__(self, array: Any) -> Any:
        framework = framework_of(array)
        format = self._format_of(array, framework)
        with self._lock, framework.on_device(), logged():
            # Taken out meanwhile, since one that fails or is interrupted is left in the middle of a clip.
            prepared, self._prepared = self._prepared, None
            if prepared is None or prepared[0] != format:
                prepared = format, _native.Processor(self._source, format, self._fps)
            results = _process(prepared[1], framework.contiguous(array), framework)
            self._prepared = prepared
        return results if prepared[1].makes_levels() else results[0]

    def _format_of(self, array: Any, framework: Framework) -> _native.ArrayFormat:
        dtype_name = framework.dtype_name(array)
        if dtype_name not in _FULL_DEPTHS:
            raise TypeError(f"the frames must be uint8 or uint16, not {dtype_name}")
        shape = tuple(array.shape)
        if len(shape) < 3 or shape[3:] not in ((), (3,)):
            raise UsageError(f"the frames must be [N, H, W] or [N, H, W, 3], not {list(shape)}")
        return _native.ArrayFormat(
            width=shape[2],
            height=shape[1],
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
    coefficients; or for a pyramid, a list of them. On a GPU, the work follows the current stream.
    """
    return Processor(chain, depth=depth, fps=fps, set=set)(array)


def _process(processor: _native.Processor, array: Any, framework: Framework) -> list[Any]:
    frames = len(array)
    results = [
        framework.empty((frames, out.height, out.width, *([3] if out.channels == 3 else [])), out.type.name)
        for out in processor.outputs()
    ]
    stream, stop = framework.current_stream(), _native.Stop()

    def work() -> int:
        outputs = [framework.address(result) for result in results]
        return processor.process_clip(framework.address(array), frames, outputs, stream, stop)

    # On a GPU this only queues work, and the current stream may be this thread's own.
    written = interruptibly(work, stop) if framework.gpu is None else work()
    return results if written == frames else [result[:written] for result in results]
