"""check_layers.py ROOT: fails if an include points up or sideways between the layers of docs/architecture.md."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

# Each layer, and those directly under it. A layer may include itself and all that is under it, however far down.
RESTS_ON: dict[str, list[str]] = {
    "include": [],
    "core": ["include"],
    "media": ["core"],
    "kernels": ["core"],
    "decode": ["media", "kernels"],
    "stages": ["kernels"],
    "encode": ["media", "kernels"],
    "pipeline": ["decode", "stages", "encode"],
    "cli": ["pipeline"],
    "library": ["pipeline"],
    # Not cli: what `framepipe-ray` shares with the program is in pipeline/command/.
    "python": ["library"],
    "tests": ["cli", "python"],
    "bench": ["tests"],
}
# The installed headers that every layer may use. The others declare what library/ defines, and count as part of it.
BASIC_HEADERS = {"array.h", "error.h", "export.h", "log.h", "options.h", "status.h"}
# What stages share. Any other file or folder in stages/ belongs to the one stage that it is named after.
SHARED_BY_STAGES = {"common", "operator", "stage"}

FFMPEG = re.compile(r"(^|/)lib(av[a-z]+|sw[a-z]+|postproc)/")
CONFIG = re.compile(r"(^|/)(yaml-cpp/|parameters\.h$)")
CPP_SUFFIXES = {".c", ".cc", ".cpp", ".cxx", ".cu", ".cuh", ".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".ipp"}
# Highway includes the file that HWY_TARGET_INCLUDE names.
INCLUDE = re.compile(
    r"""\s*\#\s*(?:include(?:_next)?|define\s+HWY_TARGET_INCLUDE)\s*
        (?:"(?P<quoted>[^"]+)"|<(?P<angled>[^>]+)>|(?P<macro>[A-Z_]{2,}))""",
    re.VERBOSE,
)


def layer_of(path: PurePosixPath) -> str:
    top = path.parts[0]
    return "library" if top == "include" and path.name not in BASIC_HEADERS else top


def visible_from(layer: str) -> set[str]:
    return {layer}.union(*map(visible_from, RESTS_ON.get(layer, [])))


def stage_of(path: PurePosixPath) -> str | None:
    """The stage that a file belongs to, if any."""
    if path.parts[0] != "stages":
        return None
    name = PurePosixPath(path.parts[1]).stem
    return None if name in SHARED_BY_STAGES else name


def resolve(root: Path, source: PurePosixPath, name: str, is_quoted: bool) -> PurePosixPath | None:
    """The project's file that the compiler would take for `name`, or None if it is not one of the project's."""
    folders = [root / source.parent] if is_quoted else []
    for folder in (*folders, root, root / "include"):
        path = (folder / name).resolve()
        if path.is_file() and path.is_relative_to(root):
            return PurePosixPath(path.relative_to(root))
    return None


def fault_in_outside_include(source: PurePosixPath, name: str) -> str | None:
    layer = layer_of(source)
    knows_ffmpeg = "media" in visible_from(layer) and source.parts[0] != "include"
    if FFMPEG.search(name) and not knows_ffmpeg:
        return f"{source.parts[0]}/ may not include FFmpeg"
    return None


def fault_in_own_include(source: PurePosixPath, target: PurePosixPath) -> str | None:
    if source.parts[0] in ("include", "examples") and target.parts[0] not in ("include", source.parts[0]):
        return f"{source.parts[0]}/ may include only the installed headers"
    if source.parts[0] != "examples" and layer_of(target) not in visible_from(layer_of(source)):
        return f"{layer_of(source)}/ may not include {layer_of(target)}/"
    if source.parts[0] == "stages" and stage_of(target) not in (None, stage_of(source)):
        return f"that belongs to the stage {stage_of(target)}; what stages share goes in stages/common/"
    return None


def fault_in_include(root: Path, source: PurePosixPath, include: re.Match[str]) -> str | None:
    if include["macro"]:
        return "an include by a macro cannot be checked"
    name = include["quoted"] or include["angled"]
    target = resolve(root, source, name, is_quoted=include["quoted"] is not None)
    if source.parts[0] == "kernels" and CONFIG.search(name):
        return "kernels/ may not know parameters or config"
    return fault_in_own_include(source, target) if target else fault_in_outside_include(source, name)


def files_in(root: Path) -> Iterator[PurePosixPath]:
    """Passes over hidden folders, and those at the top that hold a build or a Python environment."""

    def is_generated(folder: Path) -> bool:
        is_marked = (folder / "CMakeCache.txt").exists() or (folder / "pyvenv.cfg").exists()
        return folder.parent == root and (is_marked or folder.name.partition("-")[0] == "build")

    for parent, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if name[0] != "." and not is_generated(Path(parent, name)))
        yield from (PurePosixPath(Path(parent, name).relative_to(root)) for name in sorted(names))


def faults_in_tree(root: Path) -> Iterator[str]:
    root = root.resolve()
    for source in files_in(root):
        top = source.parts[0]
        if top in RESTS_ON or top == "examples":
            # Every file is read, since one with any suffix can be included.
            lines = (root / source).read_text(errors="replace").splitlines()
            for number, line in enumerate(lines, 1):
                if (include := INCLUDE.match(line)) and (fault := fault_in_include(root, source, include)):
                    yield f"{source}:{number}: {include[0].strip()}: {fault}"
        elif source.suffix in CPP_SUFFIXES:
            yield f"{source}: this is in no layer; give its folder a place in RESTS_ON, in {Path(__file__).name}"


def main(root: Path) -> int:
    faults = [f"{layer}/ is missing from {root}" for layer in RESTS_ON if not (root / layer).is_dir()]
    faults += faults_in_tree(root)
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
