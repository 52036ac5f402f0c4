"""Wait longer after each failure, but not past a stop."""

import asyncio
from contextlib import suppress

_FIRST = 0.25


class Backoff:
    def __init__(self, stop: asyncio.Event, longest: float = 60) -> None:
        self._stop, self._longest = stop, longest
        self._delay = _FIRST

    async def wait(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stop.wait(), min(self._delay, self._longest))
        self._delay = min(2 * self._delay, self._longest)

    def reset(self) -> None:
        self._delay = _FIRST
