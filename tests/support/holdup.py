"""A proxy that freezes a node at a chosen IMAP command, as a pause or a slow network would."""

import asyncio

from tests.support.servers import Proxy


class Holdup(Proxy):
    """From the first write that holds `start`, it lets `steps` writes pass, then holds all.

    The first connection is the lease's. It is frozen with the others, but not counted.
    """

    def __init__(self, target_port, start, steps=0):
        super().__init__(target_port)
        self.held = None
        self._start, self._steps, self._is_counting = start, steps, False
        self._open = asyncio.Event()
        self._open.set()
        self._first = None

    def resume(self):
        self._steps = -1
        self._open.set()

    async def _pump(self, reader, writer, is_from_client):
        self._first = self._first or (reader if is_from_client else None)
        while data := await reader.read(1 << 20):
            if is_from_client:
                self._is_counting |= self._start in data
                if self._is_counting and reader is not self._first and self.held is None:
                    if self._steps == 0:
                        self.held = data
                        self._open.clear()
                    self._steps -= 1
                await self._open.wait()
            writer.write(data)
        writer.close()
