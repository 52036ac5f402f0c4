"""The one reader and writer of CSV, XLSX, Markdown and JSON tables. Every cell is text."""

from knowledge.tables.columns import Column, find_columns
from knowledge.tables.read import Row, Table, ends_cleanly, read_tables
from knowledge.tables.write import Cell, as_cell, write_table

__all__ = [
    "Cell",
    "Column",
    "Row",
    "Table",
    "as_cell",
    "ends_cleanly",
    "find_columns",
    "read_tables",
    "write_table",
]
