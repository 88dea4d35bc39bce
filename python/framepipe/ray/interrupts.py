"""Signals, treated as the program treats them."""

import os
import signal
import time
from types import FrameType

_SIGNAL_STATUS_BASE = 128
_ECHO_SECONDS = 0.2  # one `timeout` or hang-up signals both the process and its group


class Interrupts:
    """The first signal asks for a clean stop, and the second ends the process."""

    def __init__(self) -> None:
        self._first = 0
        self._first_time = 0.0
        signal.signal(signal.SIGINT, self._handle)
        signal.signal(signal.SIGTERM, self._handle)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
            signal.signal(signal.SIGHUP, self._handle)

    def should_stop(self) -> bool:
        return self._first != 0

    @property
    def exit_status(self) -> int:
        return _SIGNAL_STATUS_BASE + self._first

    def _handle(self, number: int, _frame: FrameType | None) -> None:
        if not self._first:
            self._first, self._first_time = number, time.monotonic()
        elif number != self._first or time.monotonic() - self._first_time > _ECHO_SECONDS:
            os._exit(_SIGNAL_STATUS_BASE + number)
