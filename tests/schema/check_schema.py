"""Gives configs to `framepipe check` and to a validator with `framepipe schema`, which must agree.

Usage: check_schema.py FRAMEPIPE
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SKIPPED = 77

try:
    import yaml  # type: ignore[import-untyped]
    from jsonschema import Draft7Validator  # type: ignore[import-untyped]
except ImportError as error:
    print(f"skipped: {error}")
    sys.exit(SKIPPED)

ROOT = Path(__file__).parents[2]
USAGE_ERROR = 2

GOOD = [
    "{}",
    "{chain: null, outputs: null}",
    "{chain: [], outputs: [null]}",
    "{backend: cpu, decoder: software, device: [0, 1], batch: auto, streams: null, jobs: 2}",
    "{device: 1, max_memory: 2G}",
    "{device: '0,1', max_memory: 1.5 GiB}",
    "{max_memory: 1000000}",
    "camera: {make: DJI, model: FC3582, focal_length_35mm: 24, f_number: 1.7, exposure_time: 0.002, iso: auto}",
    "chain: [gray, equalize, {equalize: null}, {gaussian: {}}, {gray: {}}, dwt, idwt]",
    "chain: [{select: {every: '1:02:03.5'}}, {clahe: {smooth: 0.5s, tiles: '4,4'}}]",
    "chain: [{select: {every: '0:02'}}, {pyramid: {sigmas: 2, difference: 'no'}}]",
    "chain: [{convolve: {kernel: [[1, -2.5, 1]], divisor: auto}}, {lut: {file: null}}]",
    "chain: [{resize: {width: 64, height: auto}}, {format: {pixel_format: rgb24}}]",
    "outputs: [{path: '{stem}/{{a}}_{config}.MOV', bitrate: 20M}, {bitrate: 800kbps}]",
    "outputs: [{drop: []}, {drop: location, faststart: true}, {drop: 'audio, data', audio_codec: aac}]",
    "outputs: [{gop: 1}, {path: b.ts, gop: 100000}]",
    "outputs: [{path: '-'}, {path: /dev/null}, {path: 'v1.2/{frame}.jpeg', quality: 1}]",
    "outputs: [{path: '{level}_{sigma}.npy', chain: [pyramid]}, {path: a.y4m}]",
    "outputs: [{codec: libx264, preset: slow, crf: 17.5, options: {tune: film, g: 30}}]",
]

BAD = [
    "null",
    "[gray]",
    "chains: []",
    "backend: gpu",
    "backend: null",
    "batch: 0",
    "batch: 1.5",
    "device: []",
    "device: [-1]",
    "max_memory: 2 gallons",
    "camera: DJI",
    "camera: {focal_length: 24}",
    "chain: [{select: {overlap: 80}}]",
    "chain: gray",
    "chain: [blur]",
    "chain: [{blur: null}]",
    "chain: [null]",
    "chain: [{}]",
    "chain: [{gray: null, equalize: null}]",
    "chain: [{gray: {planes: all}}]",
    "chain: [{gaussian: 2}]",
    "chain: [{gaussian: {sigma: 100.5}}]",
    "chain: [{gaussian: {sigma: '1,6'}}]",
    "chain: [{gaussian: {sigma: auto}}]",
    "chain: [{clahe: {tiles: [8]}}]",
    "chain: [{pyramid: {difference: 1}}]",
    f"chain: [{{pyramid: {{sigmas: {list(range(1, 18))}}}}}]",
    "chain: [{select: {every: '1:75'}}]",
    "chain: [convolve]",
    "chain: [{convolve: {divisor: 2}}]",
    "chain: [{convolve: {kernel: [1, 2, 1]}}]",
    "chain: [resize]",
    "chain: [{resize: {}}]",
    f"chain: {['gray'] * 65}",
    "outputs: {path: a.mp4}",
    "outputs: [a.mp4]",
    "outputs: [{path: a.gif}]",
    "outputs: [{path: '{steam}.mp4'}]",
    "outputs: [{preset: quick}]",
    "outputs: [{bitrate: 20}]",
    "outputs: [{drop: [gps]}]",
    "outputs: [{drop: {location: true}}]",
    "outputs: [{gop: 0}]",
    "outputs: [{gop: 2.5}]",
    "outputs: [{options: {tune: [film]}}]",
    "outputs: [{chain: [{box: {radius: 0}}]}]",
    f"outputs: {[{}] * 33}",
]


def offered_values(key: dict[str, Any]) -> Iterator[object]:
    """What the schema names for a key: its default, its choices and the ends of its range."""
    if "default" in key:
        yield key["default"]
    for form in key.get("anyOf", [key]):
        yield from form.get("enum", [])
        yield from (form[end] for end in ("minimum", "maximum") if end in form)


def offered_stages(schema: dict[str, Any]) -> Iterator[dict[str, object]]:
    """An output for each value that the schema names for a stage's parameter."""
    needed: dict[str, dict[str, object]] = {
        "convolve": {"kernel": "sharpen"},
        "format": {"pixel_format": "gray"},
        "pyramid": {"sigmas": [1, 2]},
        "resize": {"width": 2, "height": 2},
    }
    for name, stage in schema["definitions"]["stage"]["anyOf"][0]["properties"].items():
        for key, description in stage["properties"].items():
            for value in offered_values(description):
                yield {"chain": [{name: {**needed.get(name, {}), key: value}}]}


def main(program: str) -> int:
    schema = json.loads(subprocess.check_output([program, "schema"]))
    Draft7Validator.check_schema(schema)
    validator = Draft7Validator(schema)

    outputs = list(offered_stages(schema))
    most = schema["properties"]["outputs"]["maxItems"]
    offered = [yaml.dump({"outputs": outputs[i : i + most]}) for i in range(0, len(outputs), most)]
    presets = [path.read_text() for path in ROOT.glob("configs/*.yaml")]
    pages = (ROOT / "README.md").read_text() + (ROOT / "docs/config.md").read_text()
    examples = re.findall(r"```yaml\n(.*?)```", pages, re.DOTALL)
    assert offered and presets and examples

    failures = 0
    for is_good, configs in [(True, GOOD + presets + examples + offered), (False, BAD)]:
        for config in configs:
            check = subprocess.run([program, "check", "/dev/stdin"], input=config, text=True, capture_output=True)
            errors = [error.message for error in validator.iter_errors(yaml.safe_load(config))]
            if check.returncode != (0 if is_good else USAGE_ERROR) or bool(errors) == is_good:
                failures += 1
                print(f"FAILED: both must {'accept' if is_good else 'refuse'} {config}")
                print(f"  check: {check.stdout}{check.stderr}  schema: {errors}")
        print(f"{len(configs)} {'good' if is_good else 'bad'} configs")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
