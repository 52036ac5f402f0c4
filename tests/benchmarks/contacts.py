"""Clean made-up contact sheets of growing size: python -m tests.benchmarks.contacts

Each is one whole `preclean contacts --no-input --report`, start-up included. A model is configured
on loopback, to count that it is never asked.
"""

import json
import tempfile
from pathlib import Path

from tests.benchmarks.command import cost_of
from tests.benchmarks.tables import show
from tests.support.contacts import dirty_people, person, write_csv
from tests.support.web import running_site

HEADINGS = [
    *("Sheet", "Rows", "Fixes", "Questions", "CPU seconds", "Microseconds a row"),
    *("Peak memory, MB", "Model calls"),
]
COMMAND = ("contacts", "a.csv", "--no-input", "--report", "report.json")
SIZES = (25_000, 50_000, 100_000)
SHEETS = {
    "Three rows in four have a fault": dirty_people,
    "Every row is the same person": lambda count: (person(1) for _ in range(count)),
}


def measure():
    with tempfile.TemporaryDirectory() as name, running_site() as model:
        folder = Path(name)
        for sheet, people in SHEETS.items():
            for size in SIZES:
                write_csv(folder / "a.csv", people(size))
                seconds, peak = cost_of(COMMAND, folder, {"OPENAI_BASE_URL": model.url}, status=1)
                report = json.loads((folder / "report.json").read_bytes())
                counts = report["total_rows"], len(report["auto_fixed"]), len(report["escalations"])
                cost = f"{seconds:.1f}", round(seconds / size * 1e6), peak
                yield sheet, *counts, *cost, len(model.requests)


def main():
    show("Contact sheets", HEADINGS, measure())


if __name__ == "__main__":
    main()
