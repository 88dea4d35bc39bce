"""The command line."""

import argparse
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import framepipe
from framepipe.ray.job import Job

# `device` is Ray's to choose, and a worker has one input at a time, so there is no `jobs`.
_SETTINGS = {
    "backend": "auto|cuda|cpu",
    "decoder": "auto|software|nvdec",
    "batch": "N",
    "streams": "N",
    "threads": "N",
    "max_memory": "SIZE",
}
_MOST_COUNT = 10**12
_RUN_OPTIONS = ("output", "no_output", "overwrite", "skip_existing", "start", "duration", "frames", "fps")


@dataclass(frozen=True)
class CommandLine:
    job: Job
    inputs: list[str]
    output_dir: str | None
    address: str | None
    stats: str | None


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise framepipe.UsageError(f"{message}; see {self.prog} --help")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) > _MOST_COUNT:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 0 to {_MOST_COUNT}")
    return int(text)


def _assignment(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not key or not equals:
        raise argparse.ArgumentTypeError("write KEY=VALUE, as in clahe.clip=3")
    return key.strip(), value.strip()


def _make_parser() -> _Parser:
    parser = _Parser(
        prog="framepipe-ray",
        usage="%(prog)s [options] CONFIG INPUT...",
        description="Does what `framepipe run` does, on a Ray cluster with shared storage.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("config", metavar="CONFIG", help="a YAML file, or a preset's name")
    add("inputs", metavar="INPUT", nargs="*", help="a video, a photo, a sequence or a folder")
    add("--version", action="version", version=f"%(prog)s {framepipe.__version__}")
    add("--address", metavar="HOST:PORT", help="the cluster's head; `local` starts a cluster here")
    add("--retries", metavar="N", type=_count, default=3, help="for an input whose worker dies (3)")

    add_output = parser.add_mutually_exclusive_group().add_argument
    add_output("-o", "--output", metavar="PATH", help="path of each input's only output")
    add_output("--no-output", action="store_true", help="discard the result, to measure the chain")
    add("--output-dir", metavar="DIR", help="where relative output paths go")
    add_existing = parser.add_mutually_exclusive_group().add_argument
    add_existing("--overwrite", action="store_true", help="replace outputs that exist")
    add_existing("--skip-existing", action="store_true", help="keep them, and make the rest")

    add("--start", metavar="TIME", help="start this far into each input: 12.5 or 1:02:03.5")
    add("--duration", metavar="TIME", help="stop after this long")
    add("--frames", metavar="N", type=_count, help="stop after this many frames")
    add("--fps", metavar="RATE", type=float, help="of an image sequence (30)")
    add(
        "--set",
        metavar="KEY=VALUE",
        type=_assignment,
        action="append",
        default=[],
        help="override the config: clahe.clip=3",
    )
    for key, value_name in _SETTINGS.items():
        add("--" + key.replace("_", "-"), metavar=value_name, help="each worker's setting")

    add("--stats", metavar="FILE", help="write throughput as JSON Lines")
    add_level = parser.add_mutually_exclusive_group().add_argument
    add_level("-q", "--quiet", action="store_true", help="only warnings and errors")
    add_level("-v", "--verbose", action="store_true", help="all that the workers and Ray say")
    return parser


def _overrides(flags: argparse.Namespace) -> dict[str, str]:
    settings = [(key, value) for key in _SETTINGS if (value := getattr(flags, key)) is not None]
    overrides: dict[str, str] = {}
    for key, value in flags.set + settings:
        name = key.lower() if key.lower() in _SETTINGS else key
        overrides.pop(name, None)  # they apply in order, so a repeated key moves to the end
        overrides[name] = value
    return overrides


def parse(arguments: Sequence[str]) -> CommandLine:
    """Raises a UsageError. The values are left for the library to check."""
    options_end = arguments.index("--") if "--" in arguments else len(arguments)
    parser = _make_parser()
    flags = parser.parse_intermixed_args(arguments[:options_end])
    inputs = [*flags.inputs, *arguments[options_end + 1 :]]
    if not inputs:
        parser.error("INPUT is required")
    level = logging.WARNING if flags.quiet else logging.DEBUG if flags.verbose else logging.INFO
    job = Job(
        config=flags.config,
        options={key: value for key in _RUN_OPTIONS if (value := getattr(flags, key)) is not None},
        overrides=_overrides(flags),
        folder=Path.cwd(),
        retries=flags.retries,
        log_level=level,
        keeps_batches=flags.stats is not None,
    )
    return CommandLine(job, inputs, flags.output_dir, flags.address, flags.stats)
