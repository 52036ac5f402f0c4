"""Exact questions to the store. Each is held to a scope, and each has an index."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import date
from enum import Enum, auto
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, func, or_, select

from knowledge.orders.keys import code_key, name_key, ro_key
from knowledge.orders.records import Chunk, Order, Part, Scope, Selection
from knowledge.orders.schema import chunks, labor_lines, orders, part_lines
from knowledge.redacted import Redacted


class Code(Enum):
    RO = auto()
    PART = auto()
    OPERATION = auto()


class Totals(NamedTuple):
    orders: int
    priced: int  # how many of them have a total
    cents: int
    currency: str | None  # None if they differ, and cannot be added


_KEYS = {
    Code.OPERATION: (labor_lines.c.op_key, code_key),
    Code.PART: (part_lines.c.number_key, code_key),
    Code.RO: (orders.c.ro_key, ro_key),
}
_FIRST = {
    "newest": (orders.c.opened.desc().nulls_last(), orders.c.ro_key.desc(), orders.c.tenant),
    "oldest": (orders.c.opened.asc().nulls_last(), orders.c.ro_key, orders.c.tenant),
    "dearest": (orders.c.total_due.desc(), orders.c.id.desc()),
    "cheapest": (orders.c.total_due, orders.c.id),
}


class Lookups:
    def __init__(self, connection: Connection, scope: Scope) -> None:
        self._connection, self._scope = connection, scope

    def ids(self, selection: Selection, limit: int | None = None) -> Sequence[int]:
        query = select(orders.c.id).where(*self._conditions(selection))
        return self._connection.scalars(query.order_by(*_FIRST[selection.first]).limit(limit)).all()

    def orders(self, ids: Sequence[int]) -> dict[int, Order]:
        """In the order given."""
        query = select(orders).where(orders.c.id.in_(ids))
        found = self._connection.execute(query)
        rows = {row.id: row for row in found if row.tenant in self._scope.tenants}
        labor = self._lines(labor_lines, rows, "op_code")
        parts = self._lines(part_lines, rows, "number", "name")
        notes = self._lines(chunks, rows, "field", "text")
        return {
            row.id: Order(
                *(row.tenant, row.ro_number, row.opened, row.closed),
                *(row.total_due, row.labor_total, row.parts_total, row.currency),
                tuple(code for (code,) in labor[row.id]),
                tuple(Part(*line) for line in parts[row.id]),
                tuple(Chunk(field, Redacted(text)) for field, text in notes[row.id]),
            )
            for row in (rows[id_] for id_ in ids if id_ in rows)
        }

    def totals(self, selection: Selection) -> Totals:
        total, currency = orders.c.total_due, func.nullif(orders.c.currency, "")
        sums = func.count(), func.count(total), func.sum(total)
        query = select(*sums, func.min(currency), func.max(currency))
        found = self._connection.execute(query.where(*self._conditions(selection)))
        count, priced, cents, one, other = found.one()
        return Totals(count, priced, int(cents or 0), one or "" if one == other else None)

    def imported(self, order_id: int) -> date:
        """When an export last told of it."""
        query = select(orders.c.imported).where(orders.c.id == order_id)
        day: date = self._connection.execute(query).scalar_one()
        return day

    def codes_among(self, words: Collection[str]) -> dict[str, Code]:
        """The words that are numbers of the store's. An RO number wins over the others."""
        kinds: dict[str, Code] = {}
        for kind, (column, key_of) in _KEYS.items():
            keys = {word: key for word in words if (key := key_of(word))}
            query = select(column).where(self._within(column.table), column.in_(keys.values()))
            known = set(self._connection.scalars(query.distinct())) if keys else set()
            kinds |= {word: kind for word, key in keys.items() if key in known}
        return kinds

    def has_part_named(self, name: str) -> bool:
        is_named = part_lines.c.name_key == name_key(name)
        query = select(part_lines.c.order_id).where(self._within(part_lines), is_named)
        return bool(name_key(name)) and self._connection.scalar(query.limit(1)) is not None

    def _within(self, table: Any) -> ColumnElement[bool]:
        tenant: ColumnElement[str] = table.c.tenant
        return tenant.in_(self._scope.tenants)

    def _conditions(self, selection: Selection) -> Iterator[ColumnElement[bool]]:
        def with_line(column: Any, keys: Iterator[str]) -> ColumnElement[bool]:
            lines = select(column.table.c.order_id).where(self._within(column.table))
            return orders.c.id.in_(lines.where(column.in_(list(keys))))

        yield self._within(orders)
        if selection.ids is not None:
            yield orders.c.id.in_(selection.ids)
        if selection.ro_numbers:
            yield orders.c.ro_key.in_(list(map(ro_key, selection.ro_numbers)))
        if selection.part_numbers:
            yield with_line(part_lines.c.number_key, map(code_key, selection.part_numbers))
        if selection.part_name:
            yield with_line(part_lines.c.name_key, map(name_key, [selection.part_name]))
        if selection.op_codes:
            yield with_line(labor_lines.c.op_key, map(code_key, selection.op_codes))
        if selection.customers is not None:
            yield orders.c.customer_id.in_(selection.customers)
        if selection.opened:
            yield or_(*(orders.c.opened.between(*period) for period in selection.opened))
        if selection.closed:
            yield or_(*(orders.c.closed.between(*period) for period in selection.closed))
        if selection.is_open is not None:
            yield orders.c.closed.is_(None) if selection.is_open else orders.c.closed.is_not(None)
        if selection.least_total is not None:
            yield orders.c.total_due >= selection.least_total
        if selection.most_total is not None:
            yield orders.c.total_due <= selection.most_total
        if selection.is_ranking:
            yield orders.c.total_due.is_not(None)

    def _lines(self, table: Table, ids: Collection[int], *names: str) -> dict[int, list[Any]]:
        query = select(table.c.order_id, *(table.c[name] for name in names))
        query = query.where(table.c.order_id.in_(ids)).order_by(table.c.order_id, table.c.position)
        lines = defaultdict(list)
        for order_id, *values in self._connection.execute(query):
            lines[order_id].append(values)
        return lines


def all_tenants(connection: Connection) -> Scope:
    """One step through the index for each, where DISTINCT would read every order."""
    tenants = [""]
    after = select(func.min(orders.c.tenant))
    while tenant := connection.scalar(after.where(orders.c.tenant > tenants[-1])):
        tenants.append(tenant)
    return Scope(tuple(tenants[1:]))
