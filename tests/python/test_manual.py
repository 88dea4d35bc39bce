import re
import shutil
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs/python.md"
EXAMPLES = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)
PRINTED = ["out/DJI_0001_enhance.mp4\ncard/DJI_0002.MP4 ok\n", "0.0 tensor(", "uint16 2\n(2, 540, 960)\n"]


@pytest.mark.parametrize(
    ("example", "printed"), list(zip(EXAMPLES, PRINTED, strict=True)), ids=["run", "batches", "apply"]
)
def test_the_example_runs(example, printed, clip, tmp_path, monkeypatch, capsys, import_framework):
    if "import torch" in example:
        import_framework("torch")
    monkeypatch.chdir(tmp_path)
    Path("card").mkdir()
    shutil.copy(clip, "DJI_0001.MP4")
    shutil.copy(clip, "card/DJI_0002.MP4")
    exec(example, {})
    assert printed in capsys.readouterr().out
