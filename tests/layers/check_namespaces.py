"""check_namespaces.py ROOT: fails if code is not in the namespace of its folder, as docs/architecture.md has it."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from check_layers import CPP_SUFFIXES, RESTS_ON, files_in

# The layers whose namespace is not framepipe::FOLDER.
HOMES = {"core": "framepipe", "include": "framepipe", "tests": "framepipe::test"}
# Namespaces that no folder accounts for, and the files that may open each.
EXCEPTIONS = {
    # Small vocabularies, whose prefix helps the reader.
    "framepipe::av": r"media/.*",
    "framepipe::log": r"(core|include/framepipe)/log\.\w+",
    "framepipe::text": r"core/text\.\w+",
    "framepipe::reference": r"tests/reference/.*",
    "framepipe::encode::h26x::h264::context": r"encode/h26x/h264/contexts\.\w+",
    "framepipe::encode::h26x::hevc::context": r"encode/h26x/hevc/contexts\.\w+",
    "framepipe::kernels::cdf97": r"kernels/dwt/.*",
    "framepipe::kernels::cuda": r"kernels/.*",
    "framepipe::pipeline::value_name": r"pipeline/command/.*",
    # Highway compiles a file once for each instruction set, in a namespace of that set's name.
    "framepipe::kernels::HWY_NAMESPACE": r"kernels/.*",
    # These define or declare what has its place elsewhere: the installed API, nanobind's casters, the docs' stage.
    "framepipe": r"library/.*\.cpp",
    "nanobind::detail": r"python/.*",
    "framepipe::stages": r"tests/stages/documented_stage_test\.cpp",
}
# A fuzzer is little more than its entry point, which is global.
MAY_BE_GLOBAL = re.compile(r"tests/fuzz/.*\.cpp")
MAY_USE_NAMESPACES = re.compile(r"(tests|bench)/.*\.(cpp|cu)")

NOT_CODE = re.compile(
    r"""//[^\n]* | /\*.*?\*/ | ^[ \t]*\#(?:\\\n|[^\n])*
      | R"(?P<fence>\w*)\(.*?\)(?P=fence)" | "(?:\\.|[^"\\])*" | \b\d[\w.']* | '(?:\\.|[^'\\])*'""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
TOKEN = re.compile(
    r"""\busing\s+namespace\s+(?P<used>[\w:]+)
      | \bnamespace\b\s*(?P<opened>[\w:]*)\s*\{
      | (?P<global>\bextern\s*|\b(?:int\s+main|NB_MODULE)\([^)]*\)\s*)?\{
      | \}""",
    re.VERBOSE,
)


def home_of(source: PurePosixPath) -> str:
    return HOMES.get(source.parts[0], f"framepipe::{source.parts[0]}")


def may_open(source: PurePosixPath, namespace: str) -> bool:
    """A file may open its layer's namespace, then those of the folders on its path in order, and a `detail` in any."""
    namespace = namespace.removesuffix("::detail") if namespace.startswith("framepipe") else namespace
    folders = source.parts[1:-1]
    if any(namespace == "::".join((home_of(source), *folders[:depth])) for depth in range(len(folders) + 1)):
        return True
    return namespace in EXCEPTIONS and re.fullmatch(EXCEPTIONS[namespace], str(source)) is not None


def faults_in_file(source: PurePosixPath, text: str) -> Iterator[str]:
    code = NOT_CODE.sub(lambda match: " " + "\n" * match[0].count("\n"), text)
    scopes: list[str] = []  # for each open brace, the namespace that it opened, if any
    for token in TOKEN.finditer(code):
        fault = None
        if token[0] == "}":
            del scopes[-1:]
        elif token["used"]:
            is_literals = re.fullmatch(r"std::\w*literals", token["used"])
            if not is_literals and not MAY_USE_NAMESPACES.fullmatch(str(source)):
                fault = f"using namespace {token['used']}: qualify the names instead"
        elif token["opened"]:
            scopes.append(token["opened"])
            namespace = "::".join(filter(None, scopes))
            if not may_open(source, namespace):
                fault = f"namespace {namespace}: this folder's is {home_of(source)}"
        else:
            if not scopes and not token["global"] and not MAY_BE_GLOBAL.fullmatch(str(source)):
                fault = f"this is outside {home_of(source)}"
            scopes.append("")
        if fault:
            line = code.count("\n", 0, token.start()) + 1
            yield f"{source}:{line}: {fault}"


def main(root: Path) -> int:
    sources = [path for path in files_in(root) if path.parts[0] in RESTS_ON and path.suffix in CPP_SUFFIXES]
    faults = [] if sources else [f"{root} has no sources"]
    for source in sources:
        faults += faults_in_file(source, (root / source).read_text(errors="replace"))
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
