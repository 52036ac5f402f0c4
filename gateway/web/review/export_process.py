"""The process that writes one export. Its job comes as JSON on standard input."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path

_LOWEST_PRIORITY = 19


def main() -> None:
    with suppress(OSError):
        os.nice(_LOWEST_PRIORITY)  # before the imports, which take a while too
    from pipeline.history import History, write_entries
    from pipeline.journal import METADATA
    from pipeline.journal_search import Filter, JournalSearch
    from pipeline.settings import HistorySettings

    job = json.load(sys.stdin)
    search = JournalSearch(History(Path(job["history"]), HistorySettings()).journal)
    limit = job["limit"]
    numbers = search.numbers(Filter(**job["filter"]), limit + 1)
    title = f"Newest {limit}" if len(numbers) > limit else "History"
    write_entries(Path(job["output"]), search.entries(numbers[:limit]), METADATA, title)


if __name__ == "__main__":
    main()
