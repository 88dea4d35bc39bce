"""Shows check_layers.py catching each kind of fault, and passing what is allowed, in small trees made for that."""

import contextlib
import io
import itertools
import tempfile
import unittest
from pathlib import Path

import check_layers

# Written out in full, so that a slip in the checker's own table fails here.
MAY_INCLUDE = {
    "core": "core",
    "media": "core media",
    "kernels": "core kernels",
    "decode": "core media kernels decode",
    "stages": "core kernels stages",
    "encode": "core media kernels encode",
    "pipeline": "core media kernels decode stages encode pipeline",
    "cli": "core media kernels decode stages encode pipeline cli",
    "library": "core media kernels decode stages encode pipeline library",
    "python": "core media kernels decode stages encode pipeline library python",
}
HEADERS = [
    *(f"{layer}/common/a.h" for layer in (*MAY_INCLUDE, "tests", "bench")),
    "include/framepipe/error.h",
    "include/framepipe/reader.h",
    "core/parameters.h",
    "stages/stage.h",
    "stages/blur.h",
    "stages/lut/cube.h",
]


class LayerCheck(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name)
        for name in HEADERS:
            self.write(name, "")

    def write(self, name: str, text: str) -> Path:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def check(self, name: str, line: str) -> tuple[int, str]:
        """The exit status and the output, when the tree also has a file whose second line is `line`."""
        path = self.write(name, f"#include <vector>\n{line}\n")
        with contextlib.redirect_stdout(io.StringIO()) as output:
            status = check_layers.main(self.root)
        path.unlink()
        if name in HEADERS:
            path.touch()
        return status, output.getvalue()

    def assert_passes(self, name: str, line: str) -> None:
        with self.subTest(name=name, line=line):
            self.assertEqual(self.check(name, line), (0, ""))

    def assert_fails(self, name: str, line: str, reason: str) -> None:
        with self.subTest(name=name, line=line):
            status, output = self.check(name, line)
            self.assertEqual(status, 1)
            self.assertTrue(output.startswith(f"{name}:"), output)
            self.assertIn(reason, output)

    def test_every_pair_of_layers(self) -> None:
        for layer, other in itertools.product(MAY_INCLUDE, (*MAY_INCLUDE, "tests", "bench")):
            line = f'#include "{other}/common/a.h"'
            if other in MAY_INCLUDE[layer].split():
                self.assert_passes(f"{layer}/b.cpp", line)
            else:
                self.assert_fails(f"{layer}/b.cpp", line, f":2: {line}: {layer}/ may not include {other}/")

    def test_every_kind_of_file(self) -> None:
        for name in ("b.h", "b.cu", "b.cuh", "b-inl.h", "b.inc", "b.c", "b.table", "deep/er/b.cpp"):
            self.assert_fails(f"kernels/{name}", '#include "media/common/a.h"', "may not include media/")

    def test_every_way_to_write_an_include(self) -> None:
        for line in (
            "#include <encode/common/a.h>",
            '#include "../encode/common/a.h"',
            '#include "decode/../encode/common/a.h"',
            "#include <../encode/common/a.h>",
            f'#include "{self.root}/encode/common/a.h"',
            '  #  include"encode/common/a.h"  // with a reason',
            "#include_next <encode/common/a.h>",
            '#define HWY_TARGET_INCLUDE "encode/common/a.h"',
        ):
            self.assert_fails("decode/b.cpp", line, "decode/ may not include encode/")
        self.assert_fails("decode/b.cpp", "#include SOME_HEADER", "cannot be checked")
        self.assert_passes("decode/b.cpp", '#include "common/a.h"')
        self.assert_passes("decode/b.cpp", '// #include "encode/common/a.h"')

    def test_ffmpeg_stays_out_of_what_is_not_above_media(self) -> None:
        for line in ("#include <libavutil/frame.h>", '#include "libswscale/swscale.h"'):
            for folder in ("kernels", "stages", "core", "include/framepipe"):
                self.assert_fails(f"{folder}/b.h", line, "may not include FFmpeg")
            for folder in ("media", "decode", "encode"):
                self.assert_passes(f"{folder}/b.h", line)

    def test_kernels_know_no_parameters_or_config(self) -> None:
        for line in ('#include "core/parameters.h"', "#include <yaml-cpp/yaml.h>"):
            self.assert_fails("kernels/b.cpp", line, "parameters or config")

    def test_a_stage_includes_no_other(self) -> None:
        for name in ("stages/crop.cpp", "stages/crop/b.cpp", "stages/common/b.h", "stages/stage.cpp"):
            self.assert_fails(name, '#include "stages/blur.h"', "belongs to the stage blur")
            self.assert_fails(name, '#include "stages/lut/cube.h"', "belongs to the stage lut")
            self.assert_passes(name, '#include "stages/stage.h"')
        self.assert_fails("stages/crop.cpp", '#include "blur.h"', "belongs to the stage blur")
        self.assert_passes("stages/blur.cpp", '#include "stages/blur.h"')
        self.assert_passes("stages/lut.cpp", '#include "stages/lut/cube.h"')

    def test_the_installed_headers(self) -> None:
        self.assert_passes("core/b.cpp", '#include "framepipe/error.h"')
        self.assert_passes("python/b.cpp", '#include "framepipe/reader.h"')
        self.assert_passes("examples/b.cpp", "#include <framepipe/reader.h>")
        for name in ("pipeline/b.cpp", "cli/b.cpp", "include/framepipe/error.h"):
            self.assert_fails(name, '#include "framepipe/reader.h"', "may not include library/")
        for name in ("include/framepipe/reader.h", "examples/b.cpp"):
            self.assert_fails(name, '#include "core/common/a.h"', "only the installed headers")

    def test_a_source_outside_the_layers(self) -> None:
        for name in ("network/b.cpp", "network/deep/b.cuh", "builder/b.h", "b.h"):
            self.assert_fails(name, "", "in no layer")
        for name in ("build/b.cpp", "build-asan/b.cpp", "docs/b.md"):
            self.assert_passes(name, '#include "cli/common/a.h"')

    def test_a_folder_that_is_not_the_project(self) -> None:
        with contextlib.redirect_stdout(io.StringIO()) as output:
            self.assertEqual(check_layers.main(self.root / "core"), 1)
        self.assertIn("kernels/ is missing", output.getvalue())


if __name__ == "__main__":
    unittest.main()
