"""Remember the mails that could not be delivered, so that they hold up no other."""

import time
from collections import Counter
from collections.abc import Collection

from pipeline.outcome import Route

_ATTEMPTS_ALLOWED = 3


class Troubles:
    def __init__(self, retry_after: float) -> None:
        self.stuck: dict[int, Route | None] = {}  # by UID, with the queue that it waits for
        self.resting: set[Route | None] = set()  # not to be tried until `_retry_at`
        self.attempts: Counter[int] = Counter()  # that ended with the death of a node
        self.watched: set[int] = set()  # these may have been in hand when one died
        self._suspects: set[int] = set()
        self._retry_after, self._retry_at = retry_after, 0.0

    def begin_pass(self, waiting: Collection[int]) -> None:
        if self.stuck or self._suspects or self.watched:
            self._suspects.intersection_update(waiting)
            self.watched.intersection_update(waiting)
            self.stuck = {uid: self.stuck[uid] for uid in waiting if uid in self.stuck}
        if time.monotonic() >= self._retry_at:
            self.resting.clear()

    def is_due(self, uid: int) -> bool:
        return uid not in self.stuck or self.stuck[uid] not in self.resting

    def goes_alone(self, uid: int) -> bool:
        return uid in self._suspects or uid in self.attempts

    def is_watched(self, uid: int) -> bool:
        return uid in self.watched or uid in self.attempts

    def is_deadly(self, uid: int) -> bool:
        return self.attempts[uid] >= _ATTEMPTS_ALLOWED

    def set_aside(self, uid: int, queue: Route | None) -> None:
        if not self.resting:
            self._retry_at = time.monotonic() + self._retry_after
        self.stuck[uid] = queue
        self.resting.add(queue)

    def suspect(self, uids: Collection[int]) -> None:
        """A server may hang up over one mail, each time. Going singly finds out which."""
        if len(uids) == 1 and self._suspects.issuperset(uids):
            self.set_aside(next(iter(uids)), None)
        self._suspects.update(uids)

    def clear(self, uid: int) -> None:
        self._suspects.discard(uid)
        self.stuck.pop(uid, None)
