#!/usr/bin/env python3
"""scripts/compile_alone.py BUILD_FOLDER [FILE_REGEX]: checks that each C++ file compiles by itself.

A unity build hides a missing include, since an earlier file of the same unit may have it. This takes the macros and
include folders from a configured build, and makes no code. It leaves out the sources that the build compiles alone
anyway, and *.cu, which need nvcc.

Most of the time would go to reading the same headers again, so those are precompiled in a tree. A file starts from
headers that it includes anyway, and so they cannot stand in for an include that it lacks.
"""

import functools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INCLUDE = re.compile(r'^#include ["<](.+?)[">]', re.MULTILINE)
PREPROCESSOR_FLAG = re.compile(r"-(D|I|isystem|idirafter)")

# Warnings are the build's job. Clang reads a precompiled header far faster than GCC does.
CLANG = ["clang++-22", "-std=c++20", "-w"]

# An include that depends on a macro is not always read, and a C header needs the `extern "C"` around it.
GUARDED = re.compile(r'^#if.*?^#endif|^extern "C" {.*?^}', re.MULTILINE | re.DOTALL)

# Precompiling a header for fewer files than this takes longer than it saves.
FEWEST_SHARERS = 4

Flags = list[str]


def find_header(name: str, includer: Path) -> Path | None:
    """None if it is not one of the project's files."""
    paths = (folder / name for folder in (includer.parent, ROOT, ROOT / "include"))
    return next((path.resolve() for path in paths if path.is_file()), None)


def includes_of(file: Path) -> list[Path | None]:
    return [find_header(name, file) for name in INCLUDE.findall(file.read_text())]


@functools.cache
def headers_of(file: Path) -> frozenset[str]:
    """Those that it always reads, as far as the project's own files tell."""
    names: set[str] = set()
    for name in INCLUDE.findall(GUARDED.sub("", file.read_text())):
        header = find_header(name, file)
        names |= {str(header), *headers_of(header)} if header else {name}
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

    # Highway's -inl.h files are parts of the source that includes them.
    return {file: flags for file, flags in files.items() if file not in built_alone and not file.match("*-inl.h")}


def compile_with(start: Future[Flags], arguments: Flags) -> str | None:
    """Returns the compiler's messages if it fails."""
    result = subprocess.run([*CLANG, *start.result(), *arguments], stderr=subprocess.PIPE, text=True)
    return result.stderr if result.returncode != 0 else None


@dataclass
class Checker:
    flags: dict[Path, Flags]
    folder: str
    pool: ThreadPoolExecutor

    def check(self, files: set[Path], read: frozenset[str], start: Future[Flags]) -> dict[Path, Future[str | None]]:
        """`start` gives the flags that load the headers `read`, which each of `files` includes."""
        results: dict[Path, Future[str | None]] = {}
        while uses := Counter(header for file in sorted(files) for header in sorted(headers_of(file) - read)):
            header, count = uses.most_common(1)[0]
            if count < FEWEST_SHARERS:
                break
            group = {file for file in files if header in headers_of(file)}
            shared = frozenset.intersection(*map(headers_of, group))
            results |= self.check(group, shared, self.pool.submit(self.precompile, shared - read, group, start))
            files = files - group
        for file in files:
            arguments = [*self.flags[file], "-fsyntax-only", "-x", "c++", str(file)]
            results[file] = self.pool.submit(compile_with, start, arguments)
        return results

    def precompile(self, headers: frozenset[str], users: set[Path], start: Future[Flags]) -> Flags:
        """Returns the flags that load the result. If a header is at fault, its own check will say so."""
        source = Path(tempfile.mkdtemp(dir=self.folder), "shared.h")
        source.write_text("".join(f"#include <{name}>\n" for name in sorted(headers)))
        flags = [flag for flag in self.flags[min(users)] if all(flag in self.flags[user] for user in users)]
        result = str(source.with_suffix(".pch"))
        arguments = [*flags, "-fpch-instantiate-templates", "-x", "c++-header", str(source), "-o", result]
        return start.result() if compile_with(start, arguments) else ["-include-pch", result]


def main(build: str, pattern: str = "") -> int:
    known = files_to_check(Path(build))
    files = {file: flags for file, flags in known.items() if re.search(pattern, os.path.relpath(file, ROOT))}
    if not files:
        sys.exit(f"{build} has no files to check")
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = Checker(files, folder, pool).check(set(files), frozenset(), pool.submit(Flags))
    failures = {file: messages for file, result in sorted(results.items()) if (messages := result.result())}
    for file, messages in failures.items():
        print(f"{file.relative_to(ROOT)} does not compile alone:\n{messages}")
    print(f"{len(files) - len(failures)} of {len(files)} files compile alone")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) in (2, 3) else __doc__)
