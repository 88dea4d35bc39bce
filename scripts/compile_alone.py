#!/usr/bin/env python3
"""scripts/compile_alone.py BUILD_FOLDER [FILE_REGEX]: checks that each C++ file compiles by itself.

A unity build hides a missing include, since an earlier file of the same unit may have it. This takes the compiler and
flags from a configured build, and makes no code. It leaves out the sources that the build compiles alone anyway, such
as *.cu, and each header that some source includes before anything else, which that source has then checked.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INCLUDE = re.compile(r'^#include ["<](.+?)[">]', re.MULTILINE)


@dataclass(frozen=True)
class Compiler:
    """How the build compiles one of its units."""

    command: list[str]  # less the names of the unit and its output
    folder: str

    def check(self, file: Path) -> str | None:
        """Returns the compiler's messages if the file does not compile."""
        # A compiler warns of `#pragma once` and of unused constants in a header that is its main file.
        source = ["-include", str(file), "-x", "c++", os.devnull] if file.suffix == ".h" else [str(file)]
        command = [*self.command, "-fsyntax-only", *source]
        result = subprocess.run(command, cwd=self.folder, stderr=subprocess.PIPE, text=True)
        return result.stderr if result.returncode != 0 else None


def includes_of(file: Path) -> list[Path | None]:
    """In order, with None for each that is not one of the project's files."""

    def find(name: str) -> Path | None:
        paths = (folder / name for folder in (file.parent, ROOT, ROOT / "include"))
        return next((path.resolve() for path in paths if path.is_file()), None)

    return [find(name) for name in INCLUDE.findall(file.read_text())]


def units_of(build: Path) -> Iterator[tuple[Path, Compiler]]:
    for entry in json.loads((build / "compile_commands.json").read_text()):
        unit = Path(entry["file"]).resolve()
        if unit.suffix in (".cpp", ".cxx"):
            words = shlex.split(entry["command"])
            yield unit, Compiler(words[: words.index("-o")], entry["directory"])


def files_to_check(build: Path) -> dict[Path, Compiler]:
    sources: dict[Path, Compiler] = {}
    built_alone = set()
    for unit, compiler in units_of(build):
        if unit.parent.name == "Unity":
            sources |= {source: compiler for source in includes_of(unit) if source}
        else:
            sources[unit] = compiler
            built_alone.add(unit)

    # A header gets the flags of the first file that is found to include it.
    files = dict(sources)
    queue = list(sources)
    for file in queue:
        for header in includes_of(file):
            if header and header not in files:
                files[header] = files[file]
                queue.append(header)

    included_first = {header for source in sources for header in includes_of(source)[:1]}
    return {
        file: compiler
        for file, compiler in files.items()
        # Highway's -inl.h files are parts of the source that includes them.
        if file not in built_alone | included_first and not file.name.endswith("-inl.h")
    }


def main(build: str, pattern: str = "") -> int:
    files = {file: compiler for file, compiler in files_to_check(Path(build)).items() if re.search(pattern, str(file))}
    if not files:
        sys.exit(f"{build} has no files to check")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = pool.map(Compiler.check, files.values(), files)
        failures = {file: messages for file, messages in zip(files, results, strict=True) if messages is not None}
    for file, messages in failures.items():
        print(f"{file.relative_to(ROOT)} does not compile alone:\n{messages}")
    print(f"{len(files) - len(failures)} of {len(files)} files compile alone")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) in (2, 3) else __doc__)
