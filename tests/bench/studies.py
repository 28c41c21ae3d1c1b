"""The rows for survey designs and for multiple imputation."""

import json
from dataclasses import replace

import numpy as np
import polars as pl

import agreement
import peers
from ours import Ours, Run
from tables import Tables
from workloads import TALL

DESIGN = "--sampling-weights", "weight", "--cluster", "psu", "--design-strata", "stratum"
SURVEY_TOLERANCE = 1e-4
# Three and a half standard errors of the difference between two sets of imputations, each good to a tenth of an sd.
IMPUTATION_TOLERANCE = 0.5


def with_design(table: pl.DataFrame) -> pl.DataFrame:
    """100 strata of 20 clusters, whose rows lie all over the file, and unequal weights."""
    rng = np.random.default_rng(7)
    rows = table.height
    return table.with_columns(
        weight=rng.lognormal(5, 0.7, rows), psu=rng.integers(20, size=rows), stratum=rng.integers(100, size=rows)
    )


SURVEY = replace(TALL, name="survey", arrange=with_design)
SURVEY_PART = replace(TALL, name="survey-part", arrange=lambda table: with_design(table).head(200_000))


def survey(ours: Ours, tables: Tables) -> None:
    """A design-based fit has no checks, so the plain one leaves them out too."""
    runs = ours.in_turns(ours.training(SURVEY.file(), *DESIGN), ours.training(TALL.file(), "--no-checks"))
    tables.compare_times("tall: a survey design / none", *runs)


def svyglm(ours: Ours, tables: Tables) -> None:
    run, summary = ours.fit(SURVEY_PART.file(), *DESIGN, "--prior", "flat")
    peer = peers.answer("peer_studies.R", "svyglm", SURVEY_PART.file())
    same = agreement.of_fits(summary, peer, SURVEY_TOLERANCE)
    tables.against_peer("survey design, 200,000 rows", peer["seconds"], run, same)


def smcfcs(ours: Ours, tables: Tables) -> None:
    """The 1,309 passengers of titanic3, of whom 263 lack an age. The peer makes as many imputations as we do."""
    data = ours.scratch / "titanic3.csv"
    peers.output_of("Rscript", peers.HERE / "peer_studies.R", "titanic3", data)
    flags = "--formula", "survived ~ male + second + third + age", "--missing", "multiple", "--prior-scale", "10"
    run, summary = ours.fit(data, *flags)
    peer = peers.answer("peer_studies.R", "smcfcs", data, str(summary["imputation"]["count"]))
    tables.against_peer("impute titanic3", peer["seconds"], run, agreement.of_fits(summary, peer, IMPUTATION_TOLERANCE))


def imputations(ours: Ours, tables: Tables) -> None:
    """One table with a tenth and with two thirds of a column missing, which takes more imputations."""
    rng, data = np.random.default_rng(8), ours.scratch / "gaps.csv"
    table = pl.read_csv(TALL.file(), columns=["x0", "x1", "x2", "x3", "y"]).head(100_000)

    def impute(share: float) -> tuple[int, Run]:
        table.with_columns(x0=pl.when(pl.Series(rng.random(table.height) >= share)).then("x0")).write_csv(data)
        run = ours.once(*ours.training(data, "--formula", "y ~ x0 + x1 + x2 + x3", "--missing", "multiple", "--json"))
        return json.loads(ours.output.read_text())["imputation"]["count"], run

    (few, small), (many, large) = impute(0.1), impute(0.67)
    tables.compare_memory(f"memory of {many} imputations / of {few}", large, small)
