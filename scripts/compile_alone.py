#!/usr/bin/env python3
"""scripts/compile_alone.py BUILD_FOLDER [FILE_REGEX]: checks that each C++ file compiles by itself.

A unity build hides a missing include, since an earlier file of the same unit may have it. This takes the macros and
include folders from a configured build, and makes no code. It leaves out the sources that the build compiles alone
anyway, such as *.cu, and each header that some source includes before anything else, which that source has checked.
"""

import functools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INCLUDE = re.compile(r'^#include ["<](.+?)[">]', re.MULTILINE)
PREPROCESSOR_FLAG = re.compile(r"-(D|I|isystem|idirafter)")

# Warnings are the build's job. Clang reads a precompiled header far faster than GCC does.
CLANG = ["clang++-22", "-std=c++20", "-w"]

# Most of the time goes to library headers, so the usual sets of them are precompiled. A file takes the first set that
# it includes in full anyway, and so no set can stand in for an include that it lacks.
BASIC = frozenset({"cstdint", "optional", "string", "string_view", "vector"})
COMMON = BASIC | {"algorithm", "array", "atomic", "functional", "memory", "span"}
HEADER_SETS = (
    COMMON | {"filesystem", "gmock/gmock.h"},
    BASIC | {"gmock/gmock.h"},
    BASIC | {"gtest/gtest.h"},
    COMMON | {"filesystem"},
    COMMON,
    BASIC | {"filesystem", "functional"},
    BASIC,
    frozenset({"string"}),
)

Flags = list[str]


def find_header(name: str, includer: Path) -> Path | None:
    """None if it is not one of the project's files."""
    paths = (folder / name for folder in (includer.parent, ROOT, ROOT / "include"))
    return next((path.resolve() for path in paths if path.is_file()), None)


def includes_of(file: Path) -> list[Path | None]:
    return [find_header(name, file) for name in INCLUDE.findall(file.read_text())]


@functools.cache
def library_headers_of(file: Path) -> frozenset[str]:
    """Those that it names, or that the project's headers name for it."""
    names: set[str] = set()
    for name in INCLUDE.findall(file.read_text()):
        header = find_header(name, file)
        names |= library_headers_of(header) if header else {name}
    return frozenset(names)


def units_of(build: Path) -> Iterator[tuple[Path, Flags]]:
    for entry in json.loads((build / "compile_commands.json").read_text()):
        unit = Path(entry["file"]).resolve()
        if unit.suffix in (".cpp", ".cxx"):
            words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
            yield unit, [word for word in words if PREPROCESSOR_FLAG.match(word)]


def files_to_check(build: Path) -> dict[Path, Flags]:
    sources: dict[Path, Flags] = {}
    built_alone = set()
    for unit, flags in units_of(build):
        if unit.parent.name == "Unity":
            sources |= {source: flags for source in includes_of(unit) if source}
        else:
            sources[unit] = flags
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
        file: flags
        for file, flags in files.items()
        # Highway's -inl.h files are parts of the source that includes them.
        if file not in built_alone | included_first and not file.name.endswith("-inl.h")
    }


def precompile(headers: frozenset[str], source: Path) -> Flags:
    """Returns the flags that use the result."""
    source.write_text("".join(f"#include <{name}>\n" for name in sorted(headers)))
    result = str(source.with_suffix(".pch"))
    subprocess.run([*CLANG, "-fpch-instantiate-templates", "-x", "c++-header", source, "-o", result], check=True)
    return ["-include-pch", result]


def check(file: Path, flags: Flags, precompiled: dict[frozenset[str], Flags]) -> str | None:
    """Returns the compiler's messages if the file does not compile."""
    shortcut = next((use for headers, use in precompiled.items() if headers <= library_headers_of(file)), [])
    command = [*CLANG, *flags, *shortcut, "-fsyntax-only", "-x", "c++", str(file)]
    result = subprocess.run(command, stderr=subprocess.PIPE, text=True)
    return result.stderr if result.returncode != 0 else None


def main(build: str, pattern: str = "") -> int:
    files = {file: flags for file, flags in files_to_check(Path(build)).items() if re.search(pattern, str(file))}
    if not files:
        sys.exit(f"{build} has no files to check")
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        sources = (Path(folder, f"{number}.h") for number in range(len(HEADER_SETS)))
        precompiled = dict(zip(HEADER_SETS, pool.map(precompile, HEADER_SETS, sources), strict=True))
        results = pool.map(lambda file: check(file, files[file], precompiled), files)
        failures = {file: messages for file, messages in zip(files, results, strict=True) if messages is not None}
    for file, messages in failures.items():
        print(f"{file.relative_to(ROOT)} does not compile alone:\n{messages}")
    print(f"{len(files) - len(failures)} of {len(files)} files compile alone")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) in (2, 3) else __doc__)
