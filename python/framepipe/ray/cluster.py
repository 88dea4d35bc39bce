"""Joins a Ray cluster or starts a private one, and divides its nodes among workers."""

import logging
import os
import secrets
import signal
import site
import socket
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import framepipe

log = logging.getLogger("framepipe")

# Despite its name, this holds on Linux: at 0, a new node takes the loopback address, and Ray does
# not look for the route to a public one. Ray reads it when it is imported.
_LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
_CONNECT_SECONDS = 10
_OBJECT_STORE_BYTES = 256 << 20  # only records go through it, never frames


def private_environment(home: Path) -> dict[str, str]:
    """Variables under which a new cluster talks to no other host. `home` is an empty folder."""
    # Even with usage reporting off, Ray asks the clouds' metadata addresses where it is running,
    # unless it finds this file in the home folder.
    (home / "ray_bootstrap_config.yaml").write_text("{}\n")
    return _LOOPBACK_ONLY | {
        "HOME": str(home),
        "PYTHONUSERBASE": site.getuserbase(),
        "CUDA_CACHE_PATH": os.getenv("CUDA_CACHE_PATH", str(Path.home() / ".nv/ComputeCache")),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "",  # for the report that says that reporting is off
        "TPU_VISIBLE_CHIPS": "",  # a TPU is described by the metadata address too
        "RAY_AUTH_MODE": "token",  # other users of this machine can reach loopback
        "RAY_AUTH_TOKEN": secrets.token_hex(),
    }


def _check_reachable(address: str, advice: str = "") -> None:
    """Ray itself would go on trying for minutes."""
    try:
        head = urlsplit(f"//{address}")
        host, port = head.hostname, head.port
    except ValueError:
        host = port = None
    if not host or not port:
        raise framepipe.UsageError(
            f"'{address}' is not a cluster's address; give its head as HOST:PORT, and run this on one of its nodes"
        )
    try:
        socket.create_connection((host, port), _CONNECT_SECONDS).close()
    except OSError as error:
        raise framepipe.Error(f"no Ray cluster answers at {address}: {error.strerror or error}{advice}") from error


def _choose_address(address: str | None) -> str:
    from ray._private.utils import read_ray_address

    if address := address or os.getenv("RAY_ADDRESS"):
        if address not in ("local", "auto"):
            _check_reachable(address)
        return address
    # Not Ray's `auto`, which would also join another run's private cluster, and end with it.
    if address := read_ray_address():
        _check_reachable(address, "; `ray stop` forgets that cluster")
    return address or "local"


@contextmanager
def _hidden_from_children(*signals: signal.Signals) -> Iterator[None]:
    """These come to a whole process group, and the cluster must live until its workers stop.

    The price is a few seconds at the end, when Ray waits in vain for its own SIGTERM to work.
    """
    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, signals)
    handlers = {number: signal.getsignal(number) for number in signals}
    try:
        yield
    finally:
        for number, handler in handlers.items():  # ray.init sets its own
            signal.signal(number, handler)
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier)


@contextmanager
def connect(address: str | None) -> Iterator[None]:
    """Changes this process's environment for good. Nothing may import Ray before this."""
    os.environ.update(_LOOPBACK_ONLY)
    import ray

    address = _choose_address(address)
    is_verbose = log.isEnabledFor(logging.DEBUG)
    with ExitStack() as stack:
        # Ray tells of each death at length on standard output, which is for `--stats -`.
        chatter = sys.stderr if is_verbose else stack.enter_context(Path(os.devnull).open("w"))
        stack.enter_context(redirect_stdout(chatter))
        options: dict[str, Any] = {}
        if address == "local":
            log.info("starting a Ray cluster on this machine")
            home = stack.enter_context(tempfile.TemporaryDirectory(prefix="framepipe-ray-"))
            os.environ.update(private_environment(Path(home)))
            options = {
                "include_dashboard": False,
                "object_store_memory": _OBJECT_STORE_BYTES,
                # Otherwise Ray starts an idle Python for each core.
                "_system_config": {
                    "enable_worker_prestart": False,
                    "prestart_worker_first_driver": False,
                },
            }
        stack.callback(ray.shutdown)
        try:
            with _hidden_from_children(signal.SIGTERM, signal.SIGHUP):
                ray.init(
                    address,
                    log_to_driver=is_verbose,
                    logging_level=logging.INFO if is_verbose else logging.ERROR,
                    **options,
                )
        except (OSError, RuntimeError, ValueError) as error:
            raise framepipe.Error(f"Ray could not start: {error.__cause__ or error}") from error
        try:
            yield
        except ray.exceptions.RayError as error:
            raise framepipe.Error(f"the cluster failed: {error}") from error


@dataclass(frozen=True)
class Share:
    """The part of a node that one worker may use."""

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
