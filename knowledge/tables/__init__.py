"""The one reader and writer of CSV, XLSX, Markdown and JSON tables. Every cell is text."""

from knowledge.tables.columns import Column, find_columns
from knowledge.tables.errors import Flaw, TableError
from knowledge.tables.read import Row, Table, ends_cleanly, read_tables
from knowledge.tables.write import Cell, Marked, Verbatim, as_cell, looks_like_formula, write_table

__all__ = [
    "Cell",
    "Column",
    "Flaw",
    "Marked",
    "Row",
    "Table",
    "TableError",
    "Verbatim",
    "as_cell",
    "ends_cleanly",
    "find_columns",
    "looks_like_formula",
    "read_tables",
    "write_table",
]
