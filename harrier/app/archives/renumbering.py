"""Whole-number ids collide between machines. Each table's are moved by one amount, so that their order holds."""

import json
import re
from functools import lru_cache
from typing import Any

from sqlalchemy import Column, Connection, Table, func, select

from harrier.app.archives.rows import Row, belongs, incident_tables, serial_column
from harrier.app.refusals import Invalid

LARGEST_ID = 2**40
_SEQUENCE_GAP = 10_000  # for ids that other writers draw between our reading a sequence and setting it
_IRREGULAR = {"anchor_id": "detections", "undoes": "verdicts"}
_ADDRESS = re.compile(r"^/api/(\w+)/(\d+)(?=/|$)")


@lru_cache(maxsize=1000)
def table_named_by(name: str) -> str | None:
    """through_frame_id refers to frames."""
    words = name.split("_")
    return _IRREGULAR.get(name) or (f"{words[-2]}s" if len(words) > 1 and words[-1] in ("id", "ids") else None)


def table_referred_to(column: Column[Any]) -> str | None:
    if column is serial_column(column.table):
        return column.table.name
    return next((key.column.table.name for key in column.foreign_keys), None) or table_named_by(column.name)


def sequence_of(column: Column[int]) -> Any:
    return func.pg_get_serial_sequence(column.table.name, column.name)


class Renumbering:
    def __init__(self, source: Connection, target: Connection, incident_id: str) -> None:
        """`target` must be in the transaction that inserts the rows."""
        self._shifts: dict[str | None, int] = {}
        self._referred: dict[Column[Any], str | None] = {}
        for table in incident_tables():
            self._referred |= {column: table_referred_to(column) for column in table.columns}
            if (column := serial_column(table)) is not None:
                extremes = select(func.min(column), func.max(column)).where(belongs(table, incident_id))
                first, last = source.execute(extremes).one()
                if first is not None:
                    if first < 1 or last > LARGEST_ID:
                        raise Invalid(f"The archive is damaged: {table.name} has ids out of range.")
                    self._shifts[table.name] = _reserve(target, column, first, last) - first

    def applied(self, table: Table, row: Row) -> Row:
        if not any(self._shifts.values()):
            return row
        moved = {column.name: self._moved(row[column.name], self._referred[column]) for column in table.columns}
        if table.name == "events":
            data = self._moved(json.loads(row["data"]), f"{row['type'].partition('.')[0]}s")
            moved["data"] = json.dumps(data, separators=(",", ":"))
        return moved

    def _moved(self, value: Any, table: str | None) -> Any:
        if type(value) is int:
            return value and value + self._shifts.get(table, 0)  # 0 is a cursor before the first row
        if isinstance(value, list):
            return [self._moved(item, table) for item in value]
        if isinstance(value, dict):
            own = "detections" if "crop_url" in value else table
            return {key: self._field(key, item, own) for key, item in value.items()}
        return value

    def _field(self, key: str, value: Any, own_table: str | None) -> Any:
        if key.endswith("_url") and isinstance(value, str):
            return _ADDRESS.sub(self._address, value)
        return self._moved(value, own_table if key == "id" else table_named_by(key))

    def _address(self, found: re.Match[str]) -> str:
        table, number = found.groups()
        return f"/api/{table}/{int(number) + self._shifts[table]}" if table in self._shifts else found[0]


def _reserve(target: Connection, column: Column[int], first: int, last: int) -> int:
    """The first of a free run of ids. Rows that are added later get higher ones."""
    if target.dialect.name == "sqlite":
        return max(first, (target.scalar(select(func.max(column))) or 0) + 1)
    sequence, span = sequence_of(column), last - first
    return (
        target.execute(select(func.setval(sequence, func.nextval(sequence) + _SEQUENCE_GAP + span))).scalar_one() - span
    )
