"""The throughput records, as `--stats` writes them."""

from typing import Literal, NotRequired, TypedDict


class StageTime(TypedDict):
    name: str
    ms: float


class BatchRecord(TypedDict):
    """The times of one batch."""

    type: Literal["batch"]
    input: str
    batch: int
    first_frame: int
    frames: int
    start_s: float
    end_s: float
    decode_ms: float
    upload_ms: float
    compute_ms: float
    download_ms: float
    encode_ms: float
    stages: list[StageTime]
    fps: float
    compute_fps: float
    megapixels_per_s: float
    latency_ms: float


class SkippedEncoder(TypedDict):
    name: str
    reason: str


class Output(TypedDict):
    path: str
    encoder: str
    frames: int
    bytes: int
    bit_rate: NotRequired[int]
    frames_dropped: NotRequired[int]
    connections: NotRequired[int]
    frames_without_position: NotRequired[int]
    skipped_encoders: NotRequired[list[SkippedEncoder]]


class DroppedStream(TypedDict):
    output: str
    index: int
    kind: str
    reason: str


class Summary(TypedDict):
    """What became of one input."""

    type: Literal["summary"]
    version: int
    input: str
    status: Literal["ok", "damaged", "failed", "skipped", "interrupted"]
    error: str | None
    frames: int
    seconds: float
    fps: float
    realtime: float
    backend: str
    decoder: str
    outputs: list[Output]
    bottleneck: str
    peak_host_bytes: int
    peak_device_bytes: int
    dropped_streams: list[DroppedStream]
    live: bool
    frames_dropped: int
    median_latency_ms: float
    worst_latency_ms: float
