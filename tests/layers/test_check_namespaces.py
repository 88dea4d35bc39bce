"""Shows check_namespaces.py catching each kind of fault, and passing what is allowed, in trees of one file."""

import contextlib
import io
import itertools
import tempfile
import unittest
from pathlib import Path

import check_namespaces

# Written out in full, so that a slip in the checker's own table fails here.
HOMES = {
    "include": "framepipe",
    "core": "framepipe",
    "media": "framepipe::media",
    "kernels": "framepipe::kernels",
    "decode": "framepipe::decode",
    "stages": "framepipe::stages",
    "encode": "framepipe::encode",
    "pipeline": "framepipe::pipeline",
    "cli": "framepipe::cli",
    "library": "framepipe::library",
    "python": "framepipe::python",
    "tests": "framepipe::test",
    "bench": "framepipe::bench",
}


def check(name: str, text: str) -> tuple[int, str]:
    with tempfile.TemporaryDirectory() as root, contextlib.redirect_stdout(io.StringIO()) as output:
        path = Path(root, name)
        path.parent.mkdir(parents=True)
        path.write_text(text)
        return check_namespaces.main(Path(root)), output.getvalue()


def within(namespace: str, code: str = "struct A {};") -> str:
    return f"namespace {namespace} {{\n{code}\n}}\n"


class NamespaceCheck(unittest.TestCase):
    def assert_passes(self, name: str, text: str) -> None:
        with self.subTest(name=name, text=text):
            self.assertEqual(check(name, text), (0, ""))

    def assert_fails(self, name: str, text: str, reason: str) -> None:
        with self.subTest(name=name, text=text):
            status, output = check(name, text)
            self.assertEqual(status, 1)
            self.assertTrue(output.startswith(f"{name}:"), output)
            self.assertIn(reason, output)

    def test_every_namespace_in_every_layer(self) -> None:
        for (layer, home), namespace in itertools.product(HOMES.items(), HOMES.values()):
            if namespace == home:
                self.assert_passes(f"{layer}/a.h", within(namespace))
            else:
                self.assert_fails(f"{layer}/a.h", within(namespace), f"namespace {namespace}: this folder's is {home}")

    def test_every_kind_of_file(self) -> None:
        for name in ("a.cpp", "a.cu", "a.cuh", "a-inl.h", "deep/er/a.h"):
            self.assert_fails(f"kernels/{name}", within("framepipe"), "this folder's is framepipe::kernels")

    def test_a_nested_namespace_is_a_folder_on_the_path(self) -> None:
        for inner in ("", "::mux", "::mux::mp4", "::detail", "::mux::detail"):
            self.assert_passes("encode/mux/mp4/a.h", within(f"framepipe::encode{inner}"))
        for inner in ("mp4", "image", "mux::mp4::boxes"):
            reason = f"namespace framepipe::encode::{inner}:"
            self.assert_fails("encode/mux/mp4/a.h", within(f"framepipe::encode::{inner}"), reason)
            self.assert_fails("encode/mux/mp4/a.h", within("framepipe::encode", within("", within(inner))), reason)

    def test_an_exception_holds_only_for_its_files(self) -> None:
        for namespace, allowed, refused in (
            ("framepipe::av", "media/a.h", "decode/a.h"),
            ("framepipe::log", "core/log.cpp", "core/a.cpp"),
            ("framepipe", "library/a.cpp", "library/a.h"),
            ("nanobind::detail", "python/native/a.h", "cli/a.h"),
        ):
            self.assert_passes(allowed, within(namespace))
            self.assert_fails(refused, within(namespace), f"namespace {namespace}:")

    def test_definitions_outside_any_namespace(self) -> None:
        home = within("framepipe::cli")
        for code in ("struct B {};", "void f() {}", "namespace {}"):
            self.assert_fails("cli/a.cpp", home + code, ":4: this is outside framepipe::cli")
        for code in ("int main(int, char**) { if (1) {} }", 'extern "C" {\n#include <a.h>\n}', "struct AVFrame;"):
            self.assert_passes("cli/a.cpp", home + code)

    def test_using_directives(self) -> None:
        for name in ("pipeline/a.cpp", "pipeline/a.h", "tests/a.h", "bench/a.h"):
            home = HOMES[name.partition("/")[0]]
            self.assert_fails(name, within(home, "void f() { using namespace stages; }"), ":2: using namespace stages")
            self.assert_passes(name, within(home, "using namespace std::chrono_literals; namespace fs = std::fs;"))
        self.assert_passes("tests/a.cpp", within("framepipe::test", "using namespace stages;"))
        self.assert_passes("bench/a.cu", within("framepipe::bench", "using namespace stages;"))

    def test_comments_and_literals_are_not_code(self) -> None:
        for code in ("// } namespace a {", "/* }\n*/", '"\\"}"', "'}'", 'R"x(")} )x"', "1'000", "#define A \\\n }"):
            self.assert_passes("cli/a.cpp", within("framepipe::cli", f"{code}\nstruct B {{}};"))
            line = 4 + code.count("\n")
            self.assert_fails("cli/a.cpp", within("framepipe::cli", code) + "struct B { 'b' };", f":{line}: this is")

    def test_a_folder_that_is_not_the_project(self) -> None:
        status, output = check("docs/a.md", "")
        self.assertEqual(status, 1)
        self.assertIn("has no sources", output)


if __name__ == "__main__":
    unittest.main()
