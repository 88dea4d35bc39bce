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
    def __init__(self, name: str, text: str | None, set: Sequence[str], add: Sequence[str]) -> None: ...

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

class Flag:
    name: str
    short_name: str
    value_name: str
    help: str
    excludes: str
    repeats: bool

class RunArguments:
    stats_path: str | None
    log_level: Level
    overrides: list[tuple[str, str]]

def run_flags() -> list[Flag]: ...
def make_arguments(config: str, inputs: Sequence[str], flags: Sequence[tuple[str, str]], /) -> RunArguments: ...
def run(request: RunRequest | RunArguments, stop: Stop, on_record: Callable[[str], None], /) -> list[RunResult]: ...
def split_run(request: RunRequest | RunArguments, /) -> list[RunPart]: ...

class RecordFile:
    def write(self, text: bytes, /) -> None: ...
    @property
    def is_cut_short(self) -> bool: ...

def open_stats(line: RunArguments, stop: Stop, /) -> RecordFile: ...
def mark_unfinished(path: str, /) -> None: ...

class RunStatus(enum.Enum):
    OK = 0
    DAMAGED = 1
    FAILED = 2
    SKIPPED = 3
    INTERRUPTED = 4

class Backend(enum.Enum):
    CPU = 0
    CUDA = 1

class Summary:
    def error_naming_input(self) -> str | None: ...

def make_summary(
    input: str,
    status: RunStatus,
    error: str | None,
    is_usage_error: bool,
    frames: int,
    seconds: float,
    backend: Backend | None,
    outputs: Sequence[tuple[str, int, int | None]],
) -> Summary: ...
def shown_name(path: str, /) -> str: ...
def empty_summary_json(status: RunStatus, /) -> str: ...
def input_table(summaries: Sequence[Summary], /) -> str: ...
def describe_totals(summaries: Sequence[Summary], seconds: float, /) -> str: ...

exit_failed: int
exit_usage: int

def signal_exit_status(signal: int, /) -> int: ...
def exit_status(summaries: Sequence[Summary], signal: int, stats_failed: bool, /) -> int: ...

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
