#!/usr/bin/env python3
"""Takes a rendered flight through `map` and COLMAP, and scores the model. It needs OpenCV's Python module."""

import argparse
import json
import re
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
from rendered_flight import Geographic, Pose, Vector, record_flight, to_local

ROOT = Path(__file__).resolve().parents[1]
COLUMNS = ["stills", "cameras", "registered", "from the tags, m: mean", "worst", "from the truth, m: mean", "worst"]


def reconstruct(folder: Path) -> Path:
    """Runs the COLMAP commands of the manual's recipe as it prints them. Returns the aligned model, as text."""
    (recipe,) = re.findall(r"```bash\n(.*?)```", (ROOT / "docs/recipes.md").read_text(), re.DOTALL)
    to_text = "colmap model_converter --input_path model --output_path model --output_type TXT"
    done = subprocess.run(["bash", "-ec", recipe + to_text], cwd=folder, capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(f"COLMAP failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return folder / "model"


def camera_centres(model: Path) -> dict[str, Vector]:
    """Each registered image's place, in metres east, north and up."""
    lines = [line for line in (model / "images.txt").read_text().splitlines() if not line.startswith("#")]
    centres = {}
    for fields in (line.split() for line in lines[::2]):
        real, axis, shift = float(fields[1]), -np.array(fields[2:5], float), np.array(fields[5:8], float)
        centres[fields[9]] = -(shift + 2 * np.cross(axis, np.cross(axis, shift) + real * shift))
    return centres


def tagged_positions(images: Path) -> dict[str, Geographic]:
    """As ExifTool reads them."""
    tags = ["-GPSLatitude", "-GPSLongitude", "-GPSAltitude"]
    files = json.loads(subprocess.check_output(["exiftool", "-q", "-json", "-n", "-ext", "jpg", *tags, images]))
    return {
        Path(file["SourceFile"]).name: (file["GPSLatitude"], file["GPSLongitude"], file["GPSAltitude"])
        for file in files
    }


def score(folder: Path, poses: list[Pose]) -> list[str]:
    positions = tagged_positions(folder / "DJI_0001_map")
    centres = camera_centres(reconstruct(folder))
    with closing(sqlite3.connect(folder / "map.db")) as database:
        (cameras,) = database.execute("SELECT COUNT(*) FROM cameras").fetchone()
        # The model's origin is the tag of whichever still COLMAP's threads stored first.
        (first,) = database.execute("SELECT name FROM images ORDER BY image_id").fetchone()
    origin = to_local(positions[first])
    tags = {name: to_local(position) - origin for name, position in positions.items()}
    truth = {name: poses[int(Path(name).stem[-6:])].place - origin for name in centres}
    cells = [str(len(tags)), str(cameras), f"{len(centres) / len(tags):.0%}"]
    for places in (tags, truth):
        misses = [np.linalg.norm(centre - places[name]) for name, centre in centres.items()]
        cells += [f"{np.mean(misses):.2f}", f"{np.max(misses):.2f}"]
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", action="append", default=[], help="an override for `map`, such as select.distance=10")
    parser.add_argument("--width", type=int, default=800, help="of the clip; an even number")
    parser.add_argument("--seed", type=int, default=1, help="for the ground, the shake and the errors of the fixes")
    parser.add_argument("--keep", type=Path, help="a new folder to keep the clip, the stills and the model in")
    parser.add_argument("--program", default=str(ROOT / "build/framepipe"))
    arguments = parser.parse_args()
    for tool in (arguments.program, "colmap", "exiftool", "ffmpeg"):
        if shutil.which(tool) is None:
            parser.error(f"cannot find {tool}")
    if arguments.keep is not None and arguments.keep.exists():
        parser.error(f"{arguments.keep} exists already")

    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        clip = folder / "DJI_0001.MP4"
        poses = record_flight(clip, arguments.width, arguments.seed)
        overrides = [f"--set={override}" for override in arguments.set]
        subprocess.run([arguments.program, "run", "map", clip, "--output-dir", folder, "-q", *overrides], check=True)
        cells = score(folder, poses)
    print(f"| {' | '.join(COLUMNS)} |\n|{'--:|' * len(COLUMNS)}\n| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
