"""Turns Python values into what the library takes."""

import json
import operator
import os
import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from framepipe import _native
from framepipe._errors import UsageError

PathLike: TypeAlias = str | os.PathLike[str]
Config: TypeAlias = PathLike | Mapping[str, Any]
Chain: TypeAlias = str | Mapping[str, Any] | Sequence[str | Mapping[str, Any]]
Overrides: TypeAlias = Mapping[str, Any] | None
Time: TypeAlias = float | str


def config_source(config: Config, overrides: Overrides, added: Chain | None = None) -> _native.ConfigSource:
    if isinstance(config, Mapping):
        return _native.ConfigSource("config", _to_json(config), _assignments(overrides), _stage_texts(added))
    if not isinstance(config, str | os.PathLike):
        raise TypeError(f"a config is a path, the name of a preset or a stage, or a dict, not {type(config).__name__}")
    return _native.ConfigSource(path_text(config), None, _assignments(overrides), _stage_texts(added))


def chain_source(chain: Chain, overrides: Overrides, added: Chain | None = None) -> _native.ConfigSource:
    if isinstance(chain, str):
        config = _config_of_text(textwrap.dedent(chain).strip())
    else:
        config = _to_json({"chain": [chain] if isinstance(chain, Mapping) else chain})
    return _native.ConfigSource("chain", _without_nul(config), _assignments(overrides), _stage_texts(added))


def trim(start: Time, duration: Time | None, frames: int | None) -> _native.Trim:
    return _native.Trim(
        _seconds(start),
        None if duration is None else _seconds(duration),
        None if frames is None else integer("frames", frames),
    )


def integer(name: str, value: int) -> int:
    """One that the library can be given; it checks the range itself."""
    if abs(number := operator.index(value)) >= 2**31:
        raise UsageError(f"{name} is out of range: {number}")
    return number


def path_text(path: PathLike) -> str:
    return _without_nul(os.fsdecode(path))


def _config_of_text(chain: str) -> str:
    """From a list of stages, or one. Messages count several lines from the opening quotes of a Python string."""
    if "\n" not in chain and "#" not in chain:
        return f"chain: {chain}" if chain.startswith("[") else f"chain: [{chain.removeprefix('- ')}]"
    is_list = re.match(r"(\s*#.*\n)*\s*[-[]", chain)
    return "chain:\n" + ("  " if is_list else "- ") + chain.replace("\n", "\n  ")


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise UsageError(f"{text!r} holds a null character")
    return text


def _seconds(time: Time) -> float:
    return _native.parse_seconds(_without_nul(time)) if isinstance(time, str) else float(time)


def _assignments(overrides: Overrides) -> list[str]:
    if overrides is None:
        return []
    if not isinstance(overrides, Mapping):
        raise TypeError(f"set is a dict such as {{'clahe.clip': 3}}, not {type(overrides).__name__}")
    return [
        _without_nul(f"{key}={value if isinstance(value, str) else _to_json(value)}")
        for key, value in overrides.items()
    ]


def _stage_texts(stages: Chain | None) -> list[str]:
    """From one stage or a list of them. A string is YAML, as `--add` takes it."""
    listed = [stages] if isinstance(stages, str | Mapping) else stages or []
    return [_without_nul(stage if isinstance(stage, str) else _to_json(stage)) for stage in listed]


def _to_json(value: object) -> str:
    """JSON is YAML, so the config's own reader checks it, with its own messages."""
    return json.dumps(value, ensure_ascii=False, default=_plain)


def _plain(value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):  # NumPy's and PyTorch's arrays and scalars
        return value.tolist()
    raise TypeError(f"a config cannot hold a {type(value).__name__}")
