import enum
from collections.abc import Callable, Sequence
from typing import Any

version: str
default_fps: float

class Level(enum.Enum):
    DEBUG = 0
    INFO = 1
    WARNING = 2
    ERROR = 3

def set_level(level: Level, /) -> None: ...
def take_messages() -> list[tuple[Level, str]]: ...

class Stop:
    def request(self) -> None: ...

class ConfigSource:
    def __init__(self, name: str, text: str | None, set: Sequence[str]) -> None: ...

class Trim:
    def __init__(self, start: float, duration: float | None, frames: int | None) -> None: ...

def check_config(config: ConfigSource, /) -> None: ...
def parse_seconds(time: str, /) -> float: ...

class ExistingOutputs(enum.Enum):
    REFUSE = 0
    OVERWRITE = 1
    SKIP = 2

class RunRequest:
    def __init__(
        self,
        config: ConfigSource,
        inputs: Sequence[str],
        output: str | None,
        output_dir: str,
        no_output: bool,
        existing: ExistingOutputs,
        trim: Trim,
        fps: float,
    ) -> None: ...

class RunResult:
    input: str
    outputs: list[str]
    json: str
    error: str | None
    def raise_failure(self) -> None: ...

class RunPart:
    input: str
    output_dir: str
    outputs: list[str]
    is_done: bool

def run(request: RunRequest, stop: Stop, on_record: Callable[[str], None], /) -> list[RunResult]: ...
def split_run(request: RunRequest, /) -> list[RunPart]: ...

class FrameTime:
    index: int
    pts: int
    seconds: float

class FrameBatch:
    level: int
    sigma: float
    times: list[FrameTime]
    time_base_num: int
    time_base_den: int
    pixel_format: str
    full_range: bool
    mirrored: bool
    rotation: int
    def planes(self) -> list[Any]: ...
    def formats(self) -> list[ArrayFormat]: ...
    def rgb(self) -> Any | None: ...

class Reader:
    def is_open(self) -> bool: ...
    def next(self) -> FrameBatch | None: ...
    def result(self) -> RunResult | None: ...
    def close(self) -> None: ...

def open_reader(config: ConfigSource, input: str, batch: int, trim: Trim, fps: float, stop: Stop, /) -> Reader: ...

class SampleType(enum.Enum):
    uint8 = 0
    uint16 = 1
    float32 = 2

class ArrayFormat:
    width: int
    height: int
    channels: int
    depth: int
    type: SampleType
    def __init__(
        self, width: int, height: int, channels: int, type: SampleType, depth: int, gpu: int | None
    ) -> None: ...

class Processor:
    def is_open(self) -> bool: ...
    def close(self) -> None: ...
    def input(self) -> ArrayFormat: ...
    def outputs(self) -> list[ArrayFormat]: ...
    def makes_levels(self) -> bool: ...
    def most_frames_held(self) -> int: ...
    def process(
        self, input: int, frames: int, outputs: Sequence[int], room: int, more: bool, stream: int, stop: Stop, /
    ) -> int: ...

def open_processor(config: ConfigSource, input: ArrayFormat, fps: float, /) -> Processor: ...
