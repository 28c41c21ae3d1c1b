"""What predictions for many classes cost, and what effects cost under each link."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ours import Argument, Ours
from tables import Tables
from workloads import OUTCOME, Workload


def slices_of(latent: NDArray[np.float64], count: int) -> pl.Series:
    return pl.Series(OUTCOME, np.digitize(latent, np.quantile(latent, np.arange(1, count) / count)))


def brand_table(work: Workload) -> pl.DataFrame:
    """Twenty people choose among fifty classes. Each class has so few rows that its coefficients stay uncertain."""
    rng = np.random.default_rng(8)
    x, person = rng.standard_normal((work.rows, work.numeric)), np.arange(work.rows) % 20
    intercepts, slopes = rng.standard_normal((2, 20))[:, person]
    latent = intercepts + (0.7 + 0.4 * slopes) * x[:, 0] + rng.logistic(size=work.rows)
    table = pl.DataFrame(x, schema=[f"x{j}" for j in range(work.numeric)]).with_columns(person=person)
    return table.with_columns(slices_of(latent, 50))


def sliced_table(outcomes: int, work: Workload) -> pl.DataFrame:
    """The outcome is one of equally large slices of a latent score."""
    rng = np.random.default_rng(8)
    x = rng.standard_normal((work.rows, work.numeric))
    table = pl.DataFrame(x, schema=[f"x{j}" for j in range(work.numeric)])
    latent = x @ np.linspace(0.7, -0.3, work.numeric) + rng.logistic(size=work.rows)
    for j, count in enumerate(work.levels):
        codes = rng.integers(count, size=work.rows)
        latent += 0.3 * rng.standard_normal(count)[codes]
        table = table.with_columns(pl.Series(f"c{j}", [f"level{code}" for code in codes]))
    return table.with_columns(slices_of(latent, outcomes))


BRANDS = Workload("brands", brand_table, rows=1000, numeric=3, intercept=0)
HALVES = Workload("halves", partial(sliced_table, 2), rows=1000, numeric=6, intercept=0, levels=(5,))
QUARTERS = replace(HALVES, name="quarters", generate=partial(sliced_table, 4))
LONG_ROWS = 200_000


def brands(ours: Ours, tables: Tables) -> None:
    data = BRANDS.file()
    train, predict = ours.in_turns(ours.training(data, "--family", "multinomial"), ["predict", data, "-m", ours.model])
    tables.compare_times("brands: predict / train", predict, train)


def compare_links(ours: Ours, tables: Tables, work: Workload, family: str) -> None:
    models = {link: ours.scratch / f"{link}.json" for link in ("logit", "probit", "cloglog")}
    for link, model in models.items():
        ours.summary(work.file(), "--family", family, "--link", link)
        ours.model.replace(model)
    commands: list[list[Argument]] = [["effects"], ["report", "-o", "-"]]
    for command in commands:
        runs = {link: ours.best(*command, "-m", model) for link, model in models.items()}
        for link in ("probit", "cloglog"):
            tables.compare_times(
                f"{family}, {work.rows:,} rows: {command[0]}, {link} / logit", runs[link], runs["logit"]
            )


def links(ours: Ours, tables: Tables) -> None:
    for work, family in ((HALVES, "binomial"), (QUARTERS, "ordinal")):
        compare_links(ours, tables, work, family)
        compare_links(ours, tables, replace(work, name=f"{work.name}-long", rows=LONG_ROWS), family)
