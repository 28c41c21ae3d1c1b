"""The rows for survey designs and for multiple imputation."""

import json
from dataclasses import replace

import numpy as np
import polars as pl

import agreement
import peers
from agreement import Agreement, Marginals
from ours import Argument, Ours, Run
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


def marginals_of(peer: dict[str, list[float]]) -> Marginals:
    return dict(zip(map(str, peer["names"]), zip(peer["mean"], peer["sd"], strict=True), strict=True))


def design_and_plain(ours: Ours) -> tuple[list[Argument], list[Argument]]:
    """A design-based fit has no checks, so the plain one leaves them out too."""
    return ours.training(SURVEY.file(), *DESIGN), ours.training(TALL.file(), "--no-checks")


def svyglm(ours: Ours) -> tuple[float, Run, Agreement]:
    data, flags = SURVEY_PART.file(), (*DESIGN, "--prior", "flat")
    fitted = agreement.our_marginals(ours.summary(data, *flags))
    run = ours.train(data, *flags)
    peer = json.loads(peers.output_of("Rscript", peers.HERE / "peer_studies.R", "svyglm", data))
    return peer["seconds"], run, agreement.of_marginals(fitted, marginals_of(peer), SURVEY_TOLERANCE)


def smcfcs(ours: Ours) -> tuple[float, Run, Agreement]:
    """The 1,309 passengers of titanic3, of whom 263 lack an age. The peer makes as many imputations as we do."""
    data, script = ours.scratch / "titanic3.csv", peers.HERE / "peer_studies.R"
    peers.output_of("Rscript", script, "titanic3", data)
    flags = "--formula", "survived ~ male + second + third + age", "--missing", "multiple", "--prior-scale", "10"
    summary = ours.summary(data, *flags)
    run = ours.train(data, *flags)
    peer = json.loads(peers.output_of("Rscript", script, "smcfcs", data, str(summary["imputation"]["count"])))
    same = agreement.of_marginals(agreement.our_marginals(summary), marginals_of(peer), IMPUTATION_TOLERANCE)
    return peer["seconds"], run, same


def few_and_many_imputations(ours: Ours) -> list[tuple[int, Run]]:
    """One table with a tenth and with two thirds of a column missing, which takes more imputations."""
    rng = np.random.default_rng(8)
    table = pl.read_csv(TALL.first_tenth().file(), columns=["x0", "x1", "x2", "x3", "y"])
    results = []
    for share in (0.1, 0.67):
        data = ours.scratch / "gaps.csv"
        table.with_columns(x0=pl.when(pl.Series(rng.random(table.height) >= share)).then("x0")).write_csv(data)
        run = ours.once(*ours.training(data, "--formula", "y ~ x0 + x1 + x2 + x3", "--missing", "multiple", "--json"))
        results.append((json.loads(ours.output.read_text())["imputation"]["count"], run))
    return results
