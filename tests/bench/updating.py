"""Measures how far a week of daily updates falls from one fit on all rows: updating.py PROGRAM."""

import csv
import json
import math
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

DAYS, ROWS_A_DAY, FIRST_ADS, NEW_ADS_A_DAY = 7, 20_000, 100, 20


def simulate(folder: Path) -> list[str]:
    """About 5% of rows are clicks. Each day brings new ads, and the newer an ad, the more often it is shown."""
    world = random.Random(1)
    sites = [world.gauss(0, 0.4) for _ in range(10)]
    ads = [world.gauss(0, 0.6) for _ in range(FIRST_ADS + NEW_ADS_A_DAY * DAYS)]
    for day in range(DAYS):
        lines = ["ad,site,price,y"]
        for _ in range(ROWS_A_DAY):
            ad = int((FIRST_ADS + NEW_ADS_A_DAY * day) * world.random() ** 0.7)
            site, price = world.randrange(len(sites)), world.gauss(0, 1)
            p = 1 / (1 + math.exp(3.2 - ads[ad] - sites[site] + 0.3 * price))
            lines.append(f"ad{ad:03},site{site},{price:.3f},{int(world.random() < p)}")
        (folder / f"{day}.csv").write_text("\n".join(lines) + "\n")
    return [f"{day}.csv" for day in range(DAYS)]


def compare(program: Path, folder: Path, days: list[str], method: str) -> str:
    def output(*words: str) -> str:
        return subprocess.run([program, *words], cwd=folder, check=True, capture_output=True, text=True).stdout

    def fit(*words: str) -> tuple[Any, list[float]]:
        summary = json.loads(output(*words, "--json", "--method", method))
        return summary, [float(row["p"]) for row in csv.DictReader(output("predict", days[-1]).splitlines())]

    whole, whole_p = fit("train", *days)
    daily, daily_p = fit("train", days[0])
    for day in days[1:]:
        daily, daily_p = fit("update", day)
    wanted = {c["name"]: c for c in whole["coefficients"]}
    means = [abs(c["mean"] - wanted[c["name"]]["mean"]) / wanted[c["name"]]["sd"] for c in daily["coefficients"]]
    sds = [abs(c["sd"] / wanted[c["name"]]["sd"] - 1) for c in daily["coefficients"]]
    forecasts = [abs(a / b - 1) for a, b in zip(daily_p, whole_p, strict=True)]
    gaps = [
        f"{statistics.median(values):{style}} / {max(values):{worst_style}}"
        for values, style, worst_style in ((means, ".3f", ".2f"), (sds, ".1%", ".0%"), (forecasts, ".1%", ".0%"))
    ]
    return f"| `{method}` | {' | '.join(gaps)} | {daily['log_evidence'] - whole['log_evidence']:+.1f} |"


with tempfile.TemporaryDirectory() as scratch:
    files = simulate(Path(scratch))
    for name in ("laplace", "ep"):
        print(compare(Path(sys.argv[1]).resolve(), Path(scratch), files, name))
