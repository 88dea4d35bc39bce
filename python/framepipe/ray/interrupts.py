"""Signals, treated as the program treats them."""

import os
import signal
import time
from types import FrameType

from framepipe import _native

_ECHO_SECONDS = 0.2  # `timeout` and a hang-up signal both the process and its group, so one request comes twice


class Interrupts:
    """The first signal asks for a clean stop, and the second ends the process."""

    def __init__(self) -> None:
        self.first = 0  # the number of the first signal
        self._first_time = 0.0
        signal.signal(signal.SIGINT, self._handle)
        signal.signal(signal.SIGTERM, self._handle)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
            signal.signal(signal.SIGHUP, self._handle)

    def should_stop(self) -> bool:
        return self.first != 0

    def _handle(self, number: int, _frame: FrameType | None) -> None:
        if not self.first:
            self.first, self._first_time = number, time.monotonic()
        elif number != self.first or time.monotonic() - self._first_time > _ECHO_SECONDS:
            os._exit(_native.signal_exit_status(number))
