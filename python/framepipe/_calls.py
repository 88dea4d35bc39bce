"""Calls the library so that Ctrl-C works, its messages reach `logging`, and Python can exit."""

import atexit
import logging
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TypeVar

from framepipe import _native

Result = TypeVar("Result")

logger = logging.getLogger("framepipe")

_POLL_SECONDS = 0.05
LEVELS = {
    _native.Level.DEBUG: logging.DEBUG,
    _native.Level.INFO: logging.INFO,
    _native.Level.WARNING: logging.WARNING,
    _native.Level.ERROR: logging.ERROR,
}

_under_way: dict[threading.Event, _native.Stop] = {}
_exiting = threading.Event()


@contextmanager
def library_call(stop: _native.Stop | None = None) -> Iterator[None]:
    """For each call that releases the GIL. Passes on what the library says meanwhile."""
    ended = threading.Event()
    _under_way[ended] = stop or _native.Stop()
    try:
        if _exiting.is_set() and threading.current_thread() is not threading.main_thread():
            raise SystemExit
        _native.set_level(_native.Level.DEBUG if logger.isEnabledFor(logging.DEBUG) else _native.Level.INFO)
        yield
    finally:
        _under_way.pop(ended, None)
        ended.set()
        _pass_on_messages()


def interruptibly(work: Callable[[], Result], stop: _native.Stop, poll: Callable[[], None] = lambda: None) -> Result:
    """Runs `work` on a thread, since only Python code in the main thread sees a signal.

    Calls `poll` meanwhile, and once at the end. If that raises or a signal does, this stops the work and waits for
    it to leave its files in order.
    """
    outcome: Future[Result] = Future()
    ended = threading.Event()

    def attempt() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)
        finally:
            ended.set()

    thread = threading.Thread(target=attempt, name="framepipe")
    with library_call(stop):
        try:
            thread.start()
            while not ended.wait(_POLL_SECONDS):
                _pass_on_messages()
                poll()
            poll()
        except BaseException:
            stop.request()
            if thread.ident is not None:
                ended.wait()
            raise
    return outcome.result()


def _pass_on_messages() -> None:
    for level, message in _native.take_messages():
        logger.log(LEVELS[level], "%s", message)


@atexit.register
def _end_calls() -> None:
    """Python kills a daemon thread that asks for the GIL after this, which aborts the process if it is in C++."""
    _exiting.set()
    for ended, stop in list(_under_way.items()):
        stop.request()
        ended.wait()


os.register_at_fork(after_in_child=_under_way.clear)
