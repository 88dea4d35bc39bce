"""What the workers must know, and cannot keep through their own deaths."""

import asyncio
from collections import Counter


class Ledger:
    """An actor on the command's own node."""

    def __init__(self) -> None:
        self._attempts: Counter[int] = Counter()
        self._stopped = asyncio.Event()

    async def begin(self, position: int) -> int:
        """Notes an attempt at an input, and returns how many came before it."""
        self._attempts[position] += 1
        return self._attempts[position] - 1

    async def stop(self) -> None:
        self._stopped.set()

    async def wait_for_stop(self) -> None:
        await self._stopped.wait()
