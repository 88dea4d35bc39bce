"""The command line. Its options are the program's own table of them, and two more for the cluster."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

import framepipe
from framepipe import _native
from framepipe._calls import LEVELS
from framepipe.ray.job import Flags, Job

# Ray chooses each worker's GPU, and a worker has one input at a time.
_NOT_TAKEN = ("--device", "--jobs")
_OWN_HELP = {"--output": "path of each input's only output", "--verbose": "all that the workers and Ray say"}
_MOST_COUNT = 10**12


@dataclass(frozen=True)
class CommandLine:
    job: Job
    inputs: list[str]
    address: str | None
    whole: _native.RunArguments  # as `framepipe run` would have it


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise framepipe.UsageError(f"{message}; see {self.prog} --help")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) > _MOST_COUNT:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 0 to {_MOST_COUNT}")
    return int(text)


def _make_parser(table: Sequence[_native.Flag]) -> _Parser:
    parser = _Parser(
        prog="framepipe-ray",
        usage="%(prog)s [options] CONFIG INPUT...",
        description="Does what `framepipe run` does, on a Ray cluster with shared storage.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("config", metavar="CONFIG", help="a YAML file, or the name of a preset or a stage")
    add("inputs", metavar="INPUT", nargs="*", help="a video, a photo, a sequence or a folder")
    add("--version", action="version", version=f"%(prog)s {framepipe.__version__}")
    add("--address", metavar="HOST:PORT", help="the cluster's head; `local` starts a cluster here")
    add("--retries", metavar="N", type=_count, default=3, help="for an input whose worker dies (3)")

    groups = {flag.excludes: parser.add_mutually_exclusive_group() for flag in table if flag.excludes}
    for flag in table:
        owner = groups.get(flag.excludes or flag.name, parser)
        names = filter(None, (flag.short_name, flag.name))
        help_text = _OWN_HELP.get(flag.name, flag.help).replace("%", "%%")
        if flag.value_name:
            owner.add_argument(*names, dest=flag.name, action="append", metavar=flag.value_name, help=help_text)
        else:
            owner.add_argument(*names, dest=flag.name, action="append_const", const="", help=help_text)
    return parser


def parse(arguments: Sequence[str]) -> CommandLine:
    """Raises a UsageError. The config, and the settings that change it, are checked later."""
    options_end = arguments.index("--") if "--" in arguments else len(arguments)
    table = [flag for flag in _native.run_flags() if flag.name not in _NOT_TAKEN]
    parser = _make_parser(table)
    typed = parser.parse_intermixed_args(arguments[:options_end])
    inputs = [*typed.inputs, *arguments[options_end + 1 :]]
    if not inputs:
        parser.error("INPUT is required")

    flags: Flags = []
    for flag in table:
        values = getattr(typed, flag.name) or []
        flags += [(flag.name, value) for value in (values if flag.repeats else values[-1:])]
    asked = _native.make_arguments(typed.config, inputs, flags)
    settings = {key.lower(): value.lower() for key, value in asked.overrides}
    job = Job(
        config=typed.config,
        flags=[flag for flag in flags if flag[0] != "--stats"],  # which the command itself writes
        backend=settings.get("backend", "auto"),
        folder=Path.cwd(),
        retries=typed.retries,
        log_level=LEVELS[asked.log_level],
        keeps_batches=asked.stats_path is not None,
    )
    return CommandLine(job, inputs, typed.address, asked)
