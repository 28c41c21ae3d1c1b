"""Reading tall from a Stata file, against ReadStat's bare parse of it."""

import os
import re
from pathlib import Path

import pandas as pd

from ours import RUNS, Ours
from tables import Tables, duration
from workloads import CACHE, TALL

HEADER = "Stata file", "Bare parse", "Our reading", "Ratio (at most 2)", "Peak MB", "Under --memory 64M", "Its peak MB"


def stata_file(precision: str) -> Path:
    path = CACHE / f"tall-{precision}.dta"
    if not path.exists():
        partial = path.with_suffix(".partial")
        pd.read_csv(TALL.file(), dtype=precision).to_stata(partial, write_index=False, version=118)
        os.sync()  # Write-back must not run during a measurement.
        partial.rename(path)
    return path


def reading_seconds(stages: str) -> float:
    found = re.search(r"read\w* ([\d.]+)", stages)
    if not found:
        raise ValueError(f"no stage of reading in {stages!r}")
    return float(found[1])


def stata(ours: Ours, tables: Tables) -> None:
    bare_parse = ours.program.parent / "tests" / "bench_bare_parse"
    for precision in "float32", "float64":
        data = stata_file(precision)
        bare = min(ours.execute(bare_parse, data)[0] for _ in range(RUNS))
        whole, limited = ours.train(data, "--no-checks"), ours.train(data, "--no-checks", "--memory", "64M")
        seconds = reading_seconds(whole.stages)
        speed = duration(bare), duration(seconds), f"{seconds / bare:.2f}", f"{whole.peak_bytes / 1e6:.0f}"
        spilled = duration(reading_seconds(limited.stages)), f"{limited.peak_bytes / 1e6:.0f}"
        tables.add(HEADER, data.name, *speed, *spilled)
