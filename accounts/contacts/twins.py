"""Find the rows that share an email, a mobile or a WeChat ID, as the rows change."""

from bisect import bisect_left, insort
from collections.abc import Iterable

Handle = tuple[str, str]  # a column, and a valid value of it in lower case


class Twins:
    def __init__(self) -> None:
        self._rows: dict[Handle, list[int]] = {}
        self._handles: dict[int, list[Handle]] = {}

    def earlier(self, row: int) -> list[tuple[str, int]]:
        """Each column of this row whose value stands in an earlier one, and the first of those."""
        firsts = ((handle[0], self._rows[handle][0]) for handle in self._handles.get(row, ()))
        return [(column, first) for column, first in firsts if first != row]

    def later(self, row: int) -> set[int]:
        """The rows to which this one is the first twin."""
        groups = (self._rows[handle] for handle in self._handles.get(row, ()))
        return {other for rows in groups if rows[0] == row for other in rows[1:]}

    def update(self, row: int, handles: Iterable[Handle]) -> set[int]:
        """Note what a row holds now. Gives the rows whose first twin has changed by that."""
        old, new = self._handles.get(row, []), list(handles)
        self._handles[row] = new
        affected: set[int] = set()
        for handle in set(old).symmetric_difference(new):
            rows = self._rows.setdefault(handle, [])
            if not rows or row <= rows[0]:
                affected.update(rows)
            if handle in new:
                insort(rows, row)
            else:
                del rows[bisect_left(rows, row)]
        return affected
