"""What NumPy, PyTorch and CuPy each call the few things that `apply` needs. None of them is imported here."""

import sys
from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from typing import Any


class Framework(ABC):
    """The framework of one array, on that array's device."""

    gpu: int | None = None

    def __init__(self, module: Any) -> None:
        self.module = module

    def on_device(self) -> AbstractContextManager[object]:
        return nullcontext()

    def current_stream(self) -> int:
        return 0

    def dtype_name(self, array: Any) -> str:
        return str(array.dtype)

    def contiguous(self, array: Any) -> Any:
        return self.module.ascontiguousarray(array)

    def copy(self, array: Any) -> Any:
        return array.copy()

    def empty(self, shape: tuple[int, ...], dtype_name: str) -> Any:
        return self.module.empty(shape, dtype_name)

    @abstractmethod
    def address(self, array: Any) -> int: ...


class NumPy(Framework):
    def contiguous(self, array: Any) -> Any:
        return self.module.require(array, requirements=["C_CONTIGUOUS", "ALIGNED", "ENSUREARRAY"])

    def address(self, array: Any) -> int:
        return int(array.ctypes.data)


class CuPy(Framework):
    def __init__(self, module: Any, array: Any) -> None:
        super().__init__(module)
        self.gpu = array.device.id

    def on_device(self) -> AbstractContextManager[object]:
        device: AbstractContextManager[object] = self.module.cuda.Device(self.gpu)
        return device

    def current_stream(self) -> int:
        return int(self.module.cuda.get_current_stream().ptr)

    def address(self, array: Any) -> int:
        return int(array.data.ptr)


class PyTorch(Framework):
    def __init__(self, module: Any, tensor: Any) -> None:
        super().__init__(module)
        self.device = tensor.device
        if self.device.type not in ("cpu", "cuda") or tensor.layout != module.strided:
            raise TypeError(
                f"a tensor must be dense and on the CPU or a CUDA GPU, not {tensor.layout} on {self.device}"
            )
        self.gpu = self.device.index if self.device.type == "cuda" else None

    def on_device(self) -> AbstractContextManager[object]:
        return nullcontext() if self.gpu is None else self.module.cuda.device(self.gpu)

    def current_stream(self) -> int:
        return 0 if self.gpu is None else int(self.module.cuda.current_stream().cuda_stream)

    def dtype_name(self, array: Any) -> str:
        return str(array.dtype).removeprefix("torch.")

    def contiguous(self, array: Any) -> Any:
        return array.contiguous()

    def copy(self, array: Any) -> Any:
        return array.clone()

    def empty(self, shape: tuple[int, ...], dtype_name: str) -> Any:
        return self.module.empty(shape, dtype=getattr(self.module, dtype_name), device=self.device)

    def address(self, array: Any) -> int:
        return int(array.data_ptr())


def framework_of(array: object) -> Framework:
    if (numpy := sys.modules.get("numpy")) and isinstance(array, numpy.ndarray):
        return NumPy(numpy)
    if (torch := sys.modules.get("torch")) and isinstance(array, torch.Tensor):
        return PyTorch(torch, array)
    if (cupy := sys.modules.get("cupy")) and isinstance(array, cupy.ndarray):
        return CuPy(cupy, array)
    raise TypeError(f"the frames must be a NumPy, PyTorch or CuPy array, not {type(array).__name__}")
