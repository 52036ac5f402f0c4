"""Print the tables of docs/figures.md: python -m tests.benchmarks DATA"""

import json
import logging
import sys
from pathlib import Path

from pipeline.run import Pipeline
from pipeline.settings import PipelineSettings
from tests.benchmarks import accuracy, extremes, speed


def show(title, headings, rows):
    print(f"\n### {title}\n\n| {' | '.join(headings)} |\n|{'---|' * len(headings)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def main(folder):
    labelled = folder / "cleaning.jsonl"
    if not labelled.is_file():
        sys.exit(f"{labelled} is missing; docs/figures.md describes the folder")
    rows = [json.loads(line) for line in labelled.read_bytes().splitlines()]
    logging.disable(logging.WARNING)
    pipeline = Pipeline(PipelineSettings(pipeline_log_path=None, account_data_path=None))

    show(f"Cleaning, {len(rows)} mails", accuracy.CLEANING, accuracy.cleaning(pipeline, rows))
    if bounces := sorted(folder.glob("bounces/*.eml")):
        show("Bounces", ["Mails", "Automated, %"], accuracy.bounces(pipeline, bounces))
    show("Speed", speed.RATES, speed.rates(rows))
    show("Memory", speed.MEMORY, speed.memory(rows))
    show("Extreme input", extremes.HEADINGS, extremes.measure())


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__))
