"""A table with far more columns than rows, of the size of Golub's study of leukaemia."""

import numpy as np
import polars as pl

import agreement
import peers
from ours import Ours
from tables import Tables
from workloads import OUTCOME, Workload


def expression_table(work: Workload) -> pl.DataFrame:
    """The genes share a few factors, and about one in seven differs between the two kinds of patient."""
    rng = np.random.default_rng(work.numeric)
    outcomes = (np.arange(work.rows) < 0.3 * work.rows).astype(int)
    shared = rng.standard_normal((work.rows, 8)) @ rng.standard_normal((8, work.numeric))
    differences = rng.standard_normal(work.numeric) * (rng.random(work.numeric) < 0.15)
    values = rng.standard_normal((work.rows, work.numeric)) + shared / 4 + np.outer(outcomes, differences)
    table = pl.DataFrame(values, schema=[f"x{j}" for j in range(work.numeric)])
    return table.with_columns(pl.Series(OUTCOME, outcomes))


GENES = Workload("genes", expression_table, rows=38, numeric=3051, intercept=0)


def measure(ours: Ours, tables: Tables) -> None:
    """The peer gives no posterior, so our answer is compared with that of our own sampler."""
    peer = peers.answer("peer_genes.R", GENES.file())
    for flags in ([], ["--prior-scale", "learn"]):
        run, summary = ours.fit(GENES.file(), *flags)
        sampled = ours.summary(GENES.file(), *flags, "--method", "sample")
        marginals = agreement.our_marginals(summary), agreement.our_marginals(sampled)
        same = agreement.of_marginals(*marginals, agreement.SAMPLING_TOLERANCE)
        tables.against_peer(" ".join(["train genes", *flags]), peer["seconds"], run, same)
