"""The benchmark's CSV files: seeded, made on first use and cached outside the checkout."""

import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "bayeslogit" / "workloads"
DATA = Path(__file__).resolve().parents[2] / "data"
PIMA = DATA / "pima.csv"
OUTCOME = "y"


def draw_outcomes(rng: np.random.Generator, log_odds: NDArray[np.float64]) -> NDArray[np.int8]:
    probability = 1 / (1 + np.exp(-log_odds))
    return (rng.random(log_odds.size) < probability).astype(np.int8)


def correlated_table(work: "Workload") -> pl.DataFrame:
    """Numeric columns that share one factor (correlation 0.3), each with its own unit and origin."""
    rng = np.random.default_rng(1)
    own = rng.standard_normal((work.rows, work.numeric))
    common = rng.standard_normal((work.rows, 1))
    standard = np.sqrt(0.7) * own + np.sqrt(0.3) * common
    signal = standard @ rng.standard_normal(work.numeric) * 1.5 / np.sqrt(work.numeric)
    outcomes = draw_outcomes(rng, signal + work.intercept)
    units = 10 ** rng.uniform(-1, 2, work.numeric)
    origins = rng.uniform(-5, 5, work.numeric)
    names = [f"x{j}" for j in range(work.numeric)]
    return pl.DataFrame(standard * units + origins, schema=names).with_columns(pl.Series(OUTCOME, outcomes))


def click_table(work: "Workload") -> pl.DataFrame:
    """Independent numeric columns, then categorical ones whose levels follow Zipf's law."""
    rng = np.random.default_rng(2)
    log_odds = np.full(work.rows, work.intercept)
    columns = []
    for j in range(work.numeric):
        values = rng.standard_normal(work.rows)
        log_odds += 0.3 * rng.standard_normal() * values
        columns.append(pl.Series(f"x{j}", values))
    for j, count in enumerate(work.levels):
        frequency = 1 / np.arange(1, count + 1)
        codes = rng.choice(count, work.rows, p=frequency / frequency.sum())
        log_odds += 0.4 * rng.standard_normal(count)[codes]
        columns.append(pl.Series(f"c{j}", [f"v{level}" for level in range(count)]).gather(codes))
    return pl.DataFrame([*columns, pl.Series(OUTCOME, draw_outcomes(rng, log_odds))])


def repeat_rows(path: Path, copies: int) -> None:
    if copies == 1:
        return
    once = path.rename(path.with_suffix(".once"))
    with once.open("rb") as source, path.open("wb") as target:
        header = source.readline()
        target.write(header)
        for _ in range(copies):
            source.seek(len(header))
            shutil.copyfileobj(source, target)
    once.unlink()


@dataclass(frozen=True)
class Workload:
    name: str
    generate: Callable[["Workload"], pl.DataFrame]
    rows: int
    numeric: int
    intercept: float
    levels: tuple[int, ...] = ()
    arrange: Callable[[pl.DataFrame], pl.DataFrame] = lambda table: table
    full_precision: bool = False
    line_end: str = "\n"
    quoted: bool = False
    copies: int = 1  # of the rows, one after another

    def tenfold(self) -> "Workload":
        return replace(self, name=f"{self.name}-tenfold", copies=10)

    def file(self) -> Path:
        path = CACHE / f"{self.name}.csv"
        if not path.exists():
            print(f"Writing {path}", file=sys.stderr)
            CACHE.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(".partial")
            self.arrange(self.generate(self)).write_csv(
                partial,
                float_precision=None if self.full_precision else 5,
                line_terminator=self.line_end,
                quote_style="always" if self.quoted else "necessary",
            )
            repeat_rows(partial, self.copies)
            os.sync()  # Write-back must not run during a measurement.
            partial.rename(path)
        return path


TALL = Workload("tall", correlated_table, rows=1_000_000, numeric=50, intercept=-1.0)
WIDE = Workload("wide", correlated_table, rows=50_000, numeric=1000, intercept=-1.0)
CLICKS = Workload(
    "clicks", click_table, rows=2_000_000, numeric=5, intercept=-3.0, levels=(1000, 500, 200, 100, 50, 20, 10, 5)
)
HUGE = TALL.tenfold()
TERMS = replace(TALL, name="terms", rows=5000, numeric=200)
LEVELS = Workload("levels", click_table, rows=300_000, numeric=1, intercept=-1.0, levels=(3000,))
TALL_VARIANTS = (
    (replace(TALL, name="digits", full_precision=True), "with 17-digit numbers"),
    (replace(TALL, name="crlf", line_end="\r\n"), "with CRLF line ends"),
    (replace(TALL, name="quoted", quoted=True), "with quoted cells"),
    (replace(TALL, name="sorted", arrange=lambda table: table.sort(OUTCOME, maintain_order=True)), "sorted by outcome"),
    (replace(TALL, name="rare", intercept=-5.27), "with 1% events"),
)
