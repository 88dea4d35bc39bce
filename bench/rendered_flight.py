"""Renders a survey flight over hills and houses, with the camera's true path known, as a DJI drone records one."""

import math
import subprocess
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Vector = NDArray[np.float64]  # metres east, north and up from the place of take-off
Geographic = tuple[float, float, float]  # latitude, longitude and altitude

EQUATOR_METRES = 6_378_137  # the radius of WGS 84's ellipsoid
ECCENTRICITY_SQUARED = 6.69437999014e-3

FPS = 30
FOCAL_LENGTH_35MM = 24
HOME = (47.5, 8.5, 420.0)
WORLD_METRES = 400  # the side of the square of ground, whose middle is home
TEXELS_PER_METRE = 8
HILL_METRES = 20  # from the lowest ground to the highest

CRUISE = 10.0  # metres a second
LEG_METRES = 100
TURN_RADIUS = 15
HOVER_SECONDS = 3
FIXES_PER_SECOND = 10


@dataclass(frozen=True)
class Pose:
    place: Vector
    yaw: float  # degrees clockwise from north
    pitch: float  # -90 is straight down

    def axes(self) -> Floats:
        """The rows are the picture's right, its down, and the lens's axis."""
        yaw, pitch = math.radians(self.yaw), math.radians(self.pitch)
        right = np.array([math.cos(yaw), -math.sin(yaw), 0])
        ahead = np.array([math.sin(yaw) * math.cos(pitch), math.cos(yaw) * math.cos(pitch), math.sin(pitch)])
        return np.array([right, np.cross(ahead, right), ahead], np.float32)


def metres_per_unit() -> Vector:
    """Of latitude, longitude and altitude, by the ellipsoid's curvature at home."""
    latitude = math.radians(HOME[0])
    flattening = 1 - ECCENTRICITY_SQUARED * math.sin(latitude) ** 2
    north_radius = EQUATOR_METRES * (1 - ECCENTRICITY_SQUARED) / flattening**1.5 + HOME[2]
    east_radius = (EQUATOR_METRES / flattening**0.5 + HOME[2]) * math.cos(latitude)
    return np.array([math.radians(north_radius), math.radians(east_radius), 1])


def to_geographic(place: Vector) -> Geographic:
    latitude, longitude, altitude = place[[1, 0, 2]] / metres_per_unit() + HOME
    return latitude, longitude, altitude


def to_local(position: Geographic) -> Vector:
    north, east, up = np.subtract(position, HOME) * metres_per_unit()
    return np.array([east, north, up])


def sway(rng: np.random.Generator, frames: int, least_hz: float, most_hz: float) -> Vector:
    """Three signals of unit deviation, each a sum of tones."""
    seconds = np.arange(frames)[:, None, None] / FPS
    phases = rng.uniform(least_hz, most_hz, (3, 8)) * seconds + rng.random((3, 8))
    return np.asarray(np.sin(2 * np.pi * phases).sum(2) / 2)


def plan_flight(rng: np.random.Generator) -> list[Pose]:
    """A hover, a leg to the north, a slow turn, and a faster leg back that climbs. The gimbal shakes a little."""
    turn_metres = math.pi * TURN_RADIUS
    place = np.array([-TURN_RADIUS, -LEG_METRES / 2, 65.0])
    flown = speed = 0.0
    path: list[tuple[Vector, float]] = []
    while flown < 2 * LEG_METRES + turn_metres:
        turned = min(max((flown - LEG_METRES) / turn_metres, 0), 1)
        wanted = 0 if len(path) < HOVER_SECONDS * FPS else CRUISE * {0.0: 1, 1.0: 1.5}.get(turned, 0.7)
        speed += (wanted - speed) * 1.5 / FPS
        heading = math.pi * turned
        place = place + np.array([math.sin(heading), math.cos(heading), 0.1 * (turned == 1)]) * speed / FPS
        flown += speed / FPS
        path.append((place, 180 * turned))
    gusts, shake = 0.15 * sway(rng, len(path), 0.1, 0.6), 0.15 * sway(rng, len(path), 1, 6)
    return [
        Pose(place + gust, yaw + jolt[0], -75 + jolt[1])
        for (place, yaw), gust, jolt in zip(path, gusts, shake, strict=True)
    ]


def smooth_noise(rng: np.random.Generator, cells: int, side: int, channels: int = 1) -> Floats:
    coarse = rng.standard_normal((cells, cells, channels), np.float32)
    return np.asarray(cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC))


def look_up(layer: Floats, x: Floats, y: Floats) -> Floats:
    """Samples a map of the whole world at places in metres."""
    scale = np.float32(layer.shape[0] / WORLD_METRES)
    across, down = (x + WORLD_METRES // 2) * scale, (y + WORLD_METRES // 2) * scale
    return np.asarray(cv2.remap(layer, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT))


class World:
    """Hills with fields, bushes and stones on them, and box-shaped houses that hide what lies behind."""

    def __init__(self, rng: np.random.Generator) -> None:
        hills = smooth_noise(rng, 7, 800) + 0.2 * smooth_noise(rng, 18, 800)
        self.heights = (hills - hills.min()) / np.ptp(hills) * np.float32(HILL_METRES)
        side = WORLD_METRES * TEXELS_PER_METRE
        self.colors = np.array([75, 115, 100], np.float32) + 10 * smooth_noise(rng, 12, side, 3)
        for x, y, radius in zip(*rng.integers(0, side, (2, 20_000)), rng.integers(2, 12, 20_000), strict=True):
            color = self.colors[y, x] * rng.uniform(0.5, 1.6)
            axes = (int(radius), int(radius * rng.uniform(0.3, 1)) + 1)
            cv2.ellipse(self.colors, (int(x), int(y)), axes, rng.uniform(0, 180), 0, 360, color.tolist(), -1)
        for cells in (50, 150, 450, 1200):
            self.colors += 7 * smooth_noise(rng, cells, side)[..., None]
        self.colors = cv2.GaussianBlur(self.colors, (0, 0), 0.7)
        corners = rng.uniform((-110, -120, 0), (110, 120, 0), (70, 3))
        sizes = rng.uniform((6, 6, 4), (16, 16, 14), (70, 3))
        sizes[:, 2] += look_up(self.heights, *corners.T[:2, None].astype(np.float32))[0]
        self.houses = np.stack([corners, corners + sizes], 1).astype(np.float32)
        self.paints = rng.uniform(0.7, 1.6, (70, 3)).astype(np.float32)


class Camera:
    """A pinhole, with its axis through the middle of the picture."""

    def __init__(self, width: int, height: int) -> None:
        self.size = np.array([width, height])
        self.focal_pixels = FOCAL_LENGTH_35MM * math.hypot(width, height) / math.hypot(36, 24)
        self.across, self.down = (
            ((np.arange(side) - (side - 1) / 2) / self.focal_pixels).astype(np.float32) for side in (width, height)
        )

    def render(self, world: World, pose: Pose) -> Floats:
        axes, place = pose.axes(), pose.place.astype(np.float32)
        rays = [axes[0, i] * self.across + (axes[1, i] * self.down + axes[2, i])[:, None] for i in range(3)]
        # The hills are gentler than any ray is steep, so each step comes nearer to where the ray meets them.
        depth = (HILL_METRES // 2 - place[2]) / rays[2]
        for _ in range(8):
            ground = look_up(world.heights, place[0] + depth * rays[0], place[1] + depth * rays[1])
            depth = (ground - place[2]) / rays[2]
        picture = look_up(world.colors, place[0] + depth * rays[0], place[1] + depth * rays[1])

        for box, paint in zip(world.houses - place, world.paints, strict=True):
            part = self.bounds(box, axes)
            if depth[part].size == 0:
                continue
            ray = np.stack([component[part] for component in rays])
            with np.errstate(divide="ignore"):
                slabs = box[:, :, None, None] / ray
            entries = slabs.min(0)
            near = entries.max(0)
            is_seen = (near < slabs.max(0).min(0)) & (near < depth[part])
            x, y, z = place[:, None, None] + np.where(is_seen, near, depth[part]) * ray
            # Height shifts the look-up, so that a wall has a texture too.
            surface = look_up(world.colors, y + z, x - z) * paint
            surface[entries[2] < near] *= 0.7
            picture[part][is_seen] = surface[is_seen]
            depth[part][is_seen] = near[is_seen]
        return picture

    def bounds(self, box: Floats, axes: Floats) -> tuple[slice, slice]:
        """The rows and columns that may show a box, which is given from the camera's place."""
        corners = np.array(np.meshgrid(*box.T)).reshape(3, -1).T @ axes.T
        pixels = corners[:, :2] / np.maximum(corners[:, 2:], 1) * self.focal_pixels + self.size / 2
        (left, top), (right, bottom) = np.clip([pixels.min(0) - 1, pixels.max(0) + 2], 0, self.size).astype(int)
        return slice(top, bottom), slice(left, right)


def write_sidecar(path: Path, poses: list[Pose], rng: np.random.Generator) -> None:
    """Each fix is repeated until the next. Its error wanders by half a metre along each axis, and jitters too."""
    errors = 0.5 * sway(rng, len(poses), 0.01, 0.2) + rng.normal(0, 0.1, (len(poses), 3))
    start = datetime(2025, 6, 1, 12)
    with path.open("w") as file:
        for index, pose in enumerate(poses):
            fixed = index - index % (FPS // FIXES_PER_SECOND)
            latitude, longitude, altitude = to_geographic(poses[fixed].place + errors[fixed])
            begin, end = (timedelta(seconds=frame / FPS) for frame in (index, index + 1))
            times = " --> ".join(f"{datetime.min + time:%H:%M:%S,%f}"[:-3] for time in (begin, end))
            file.write(
                f'{index + 1}\n{times}\n<font size="28">FrameCnt: {index + 1}, DiffTime: 33ms\n'
                f"{(start + begin).isoformat(' ', 'milliseconds')}\n"
                f"[iso: 100] [shutter: 1/500.0] [fnum: 1.7] [ev: 0] [focal_len: {FOCAL_LENGTH_35MM:.2f}] "
                f"[latitude: {latitude:.6f}] [longitude: {longitude:.6f}] "
                f"[rel_alt: {altitude - HOME[2]:.3f} abs_alt: {altitude:.3f}] "
                f"[gb_yaw: {pose.yaw:.1f} gb_pitch: {pose.pitch:.1f} gb_roll: 0.0] </font>\n\n"
            )


def record_flight(clip: Path, width: int, seed: int) -> list[Pose]:
    """Writes the clip and its .SRT, and returns each frame's true pose. About a third of the frames are blurred."""
    rng = np.random.default_rng(seed)
    world, poses, height = World(rng), plan_flight(rng), width * 9 // 32 * 2
    camera = Camera(width, height)
    write_sidecar(clip.with_suffix(".SRT"), poses, rng)
    frames = ["-f", "rawvideo", "-pix_fmt", "bgr24", "-s", f"{width}x{height}", "-r", str(FPS), "-i", "-"]
    coding = ["-vf", "format=yuv420p,noise=c0s=4:c0f=t", "-c:v", "libx264", "-preset", "veryfast", "-crf", "20"]
    name = ["-metadata", "make=DJI", "-metadata", "model=Rendered", "-movflags", "use_metadata_tags"]
    with subprocess.Popen(
        ["ffmpeg", "-y", "-v", "error", *frames, *coding, *name, clip], stdin=subprocess.PIPE
    ) as coder:
        assert coder.stdin is not None
        for pose, blur in zip(poses, sway(rng, len(poses), 1, 4)[:, 0], strict=True):
            picture = camera.render(world, pose)
            if blur > 0.4:
                picture = cv2.GaussianBlur(picture, (0, 0), blur)
            coder.stdin.write(np.clip(picture, 0, 255).astype(np.uint8).tobytes())
    if coder.returncode != 0:
        raise SystemExit("ffmpeg could not write the clip")
    return poses
