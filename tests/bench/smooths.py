"""The row for penalised smooths."""

import numpy as np
import polars as pl

import peers
from agreement import Agreement
from ours import Ours
from tables import Tables
from workloads import OUTCOME, Workload, draw_outcomes

# Each side places its knots and chooses the smoothness in its own way.
TOLERANCE = 0.5


def curved_table(work: Workload) -> pl.DataFrame:
    """A wave, a bump and a bend."""
    rng = np.random.default_rng(7)
    x = rng.random((work.rows, 3))
    log_odds = np.sin(7 * x[:, 0]) + np.exp(-30 * (x[:, 1] - 0.4) ** 2) + 2 * x[:, 2] ** 2 + work.intercept
    return pl.DataFrame(x, schema=["x0", "x1", "x2"]).with_columns(pl.Series(OUTCOME, draw_outcomes(rng, log_odds)))


CURVED = Workload("curved", curved_table, rows=1_000_000, numeric=3, intercept=-1.5)


def measure(ours: Ours, tables: Tables) -> None:
    """The whole command, with its checks, against bam's fit alone. The log-odds of 1,000 rows are compared."""
    data, first = CURVED.file(), ours.scratch / "first.csv"
    run = ours.train(data, "-f", "y ~ s(x0) + s(x1) + s(x2)")
    pl.read_csv(data, n_rows=1000).head(1000).write_csv(first)
    ours.execute(ours.program, "predict", first, "-m", ours.model, "--predictive", "map")
    p = pl.read_csv(ours.output)["p"].to_numpy()
    peer = peers.answer("peer_smooths.R", data)
    gap = np.max(np.abs(np.log(p / (1 - p)) - peer["mean"]) / peer["sd"])
    tables.against_peer("train three smooths", peer["seconds"], run, Agreement(float(gap), TOLERANCE))
