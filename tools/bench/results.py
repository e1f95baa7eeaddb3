"""The latest report of each job, kept across runs."""

import json
from dataclasses import asdict
from typing import Any

from tools.bench.figures import Report
from tools.bench.measure import CORES
from tools.bench.stage import FOLDER

FILE = FOLDER / "results.json"

# By job: the fields of its Report, and `cores`.
Results = dict[str, Any]


def load() -> Results:
    return json.loads(FILE.read_text()) if FILE.exists() else {}


def save(job: str, report: Report) -> None:
    results = load() | {job: {"cores": CORES, **asdict(report)}}
    FILE.write_text(json.dumps(results, indent=2) + "\n")
