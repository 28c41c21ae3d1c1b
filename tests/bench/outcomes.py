"""The rows for ordinal and multinomial outcomes."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

import agreement
import peers
from ours import Ours
from tables import Tables
from workloads import OUTCOME, Workload

# clm has no prior, and scikit-learn none on its intercepts.
ORDINAL_TOLERANCE = 0.01
MULTINOMIAL_TOLERANCE = 0.01


def correlated_columns(rng: np.random.Generator, work: Workload) -> NDArray[np.float64]:
    own = rng.standard_normal((work.rows, work.numeric))
    return np.asarray(np.sqrt(0.7) * own + np.sqrt(0.3) * rng.standard_normal((work.rows, 1)))


def table_of(x: NDArray[np.float64], outcome: pl.Series) -> pl.DataFrame:
    return pl.DataFrame(x, schema=[f"x{j}" for j in range(x.shape[1])]).with_columns(outcome.alias(OUTCOME))


def graded_table(work: Workload) -> pl.DataFrame:
    """Five grades, under proportional odds."""
    rng = np.random.default_rng(5)
    x = correlated_columns(rng, work)
    latent = x @ rng.standard_normal(work.numeric) * 1.5 / np.sqrt(work.numeric) + rng.logistic(size=work.rows)
    return table_of(x, pl.Series(1 + np.digitize(latent, [-2, -0.5, 0.5, 2.5])))


def class_table(work: Workload) -> pl.DataFrame:
    """Five classes, of which each row takes the one of greatest utility."""
    rng = np.random.default_rng(6)
    x = correlated_columns(rng, work)
    utility = x @ rng.standard_normal((work.numeric, 5)) / np.sqrt(work.numeric) + rng.gumbel(size=(work.rows, 5))
    return table_of(x, pl.Series(list("abcde")).gather(utility.argmax(1)))


GRADED = Workload("graded", graded_table, rows=500_000, numeric=30, intercept=0)
CLASSES = Workload("classes", class_table, rows=500_000, numeric=30, intercept=0)


def graded(ours: Ours, tables: Tables) -> None:
    """The whole command against clm's fit alone."""
    run, summary = ours.fit(GRADED.file(), "--family", "ordinal")
    peer = peers.answer("peer_ordinal.R", GRADED.file())
    tables.against_peer("train graded", peer["seconds"], run, agreement.of_fits(summary, peer, ORDINAL_TOLERANCE))


def classes(ours: Ours, tables: Tables) -> None:
    """The peer finds the mode and no covariance, so only the means are compared, in our sds."""
    run, summary = ours.fit(CLASSES.file(), "--family", "multinomial")
    fitted = agreement.our_marginals(summary)
    peer = peers.answer("peer_classes.py", CLASSES.file())
    wanted = {name: (mode, fitted[name][1]) for name, mode in peer["modes"].items()}
    same = agreement.of_marginals(fitted, wanted, MULTINOMIAL_TOLERANCE)
    tables.against_peer("train classes", peer["seconds"], run, same)
