"""The rows for ordinal and multinomial outcomes."""

import json
import sys

import numpy as np
import polars as pl
from numpy.typing import NDArray

import agreement
import peers
from agreement import Agreement
from ours import Ours, Run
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


def graded(ours: Ours) -> tuple[float, Run, Agreement]:
    """The whole command, with its checks, against clm's fit alone."""
    data, flags = GRADED.file(), ("--family", "ordinal")
    fitted = agreement.our_marginals(ours.summary(data, *flags))
    run = ours.train(data, *flags)
    peer = json.loads(peers.output_of("Rscript", peers.HERE / "peer_ordinal.R", data))
    wanted = dict(zip(peer["names"], zip(peer["mean"], peer["sd"], strict=True), strict=True))
    return peer["seconds"], run, agreement.of_marginals(fitted, wanted, ORDINAL_TOLERANCE)


def classes(ours: Ours) -> tuple[float, Run, Agreement]:
    """The peer finds the mode and no covariance, so only the means are compared, in our sds."""
    data, flags = CLASSES.file(), ("--family", "multinomial", "--no-checks")
    fitted = agreement.our_marginals(ours.summary(data, *flags))
    run = ours.train(data, *flags)
    peer = json.loads(peers.output_of(sys.executable, peers.HERE / "peer_classes.py", data))
    wanted = {name: (mode, fitted[name][1]) for name, mode in peer["modes"].items()}
    return peer["seconds"], run, agreement.of_marginals(fitted, wanted, MULTINOMIAL_TOLERANCE)
