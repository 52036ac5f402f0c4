"""Clean made-up contact sheets of growing size: python -m tests.benchmarks.contacts

Each is one whole `preclean contacts --no-input --report`, start-up included. A model is configured
on loopback, to count that it is never asked.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.tables import show
from tests.support.contacts import dirty_people, person, write_csv
from tests.support.web import running_site

HEADINGS = [
    *("Sheet", "Rows", "Fixes", "Questions", "CPU seconds", "Microseconds a row"),
    *("Peak memory, MB", "Model calls"),
]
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
                usage = _clean(folder, model.url)
                report = json.loads((folder / "report.json").read_bytes())
                counts = report["total_rows"], len(report["auto_fixed"]), len(report["escalations"])
                del report  # a child would count it in its own peak
                seconds = usage.ru_utime + usage.ru_stime
                cost = f"{seconds:.1f}", round(seconds / size * 1e6), usage.ru_maxrss >> 10
                yield sheet, *counts, *cost, len(model.requests)


def _clean(folder, model_url):
    command = sys.executable, "-m", "gateway", "contacts", "a.csv", "--no-input"
    with subprocess.Popen(
        [*command, "--report", "report.json"],
        cwd=folder,
        env=os.environ | {"OPENAI_BASE_URL": model_url},
        stdout=subprocess.DEVNULL,
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) == 1
    return usage


def main():
    show("Contact sheets", HEADINGS, measure())


if __name__ == "__main__":
    main()
