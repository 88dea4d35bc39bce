"""How a node is divided among workers."""

import os
from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Share:
    cores: int
    gpus: int

    def settings(self) -> dict[str, str]:
        """The settings that keep a worker within it. Call this on the worker's node."""
        settings = {"device": "0"} if self.gpus else {"backend": "cpu"}  # Ray shows it one GPU
        if self.cores < len(os.sched_getaffinity(0)):
            settings["threads"] = str(max(self.cores, 1))
        return settings


def share_node(resources: Mapping[str, float], backend: str) -> list[Share]:
    """A share for each of the node's GPUs, or else one for the whole node."""
    cores = int(resources.get("CPU", 0))
    gpus = 0 if backend == "cpu" else int(resources.get("GPU", 0))
    if gpus:
        return [Share(cores // gpus, 1)] * gpus
    return [Share(cores, 0)] if cores and backend != "cuda" else []
