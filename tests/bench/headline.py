"""Training and predicting on large tables, against polars with scikit-learn, glum or numpy."""

from functools import cache
from pathlib import Path

import agreement
import peers
from ours import Ours
from tables import Tables
from workloads import TALL, Workload


@cache
def peer_fit(data: Path, scratch: Path) -> tuple[float, Path]:
    """The peer's seconds, and the file of its posterior."""
    posterior = scratch / f"{data.stem}.npz"
    return sum(peers.answer("peer_train.py", data, posterior).values()), posterior


def train(work: Workload, ours: Ours, tables: Tables) -> None:
    """The peer stops at Laplace's method, as --no-checks does. The default may go further, and says how far."""
    data = work.file()
    (default, summary), (bare, laplace) = ours.fit(data), ours.fit(data, "--no-checks")
    peer, posterior = peer_fit(data, ours.scratch)
    tolerance = agreement.CATEGORICAL_TOLERANCE if work.levels else agreement.NUMERIC_TOLERANCE
    same = agreement.of_marginals(agreement.our_marginals(laplace), agreement.saved_marginals(posterior), tolerance)
    verdict = f"{summary['method']}; the check of Laplace says {summary['check']['verdict']}"
    tables.against_peer(f"train {work.name}", peer, default, verdict)
    tables.against_peer(f"train {work.name} --no-checks", peer, bare, same)


def predict(ours: Ours, tables: Tables) -> None:
    data, scores = TALL.file(), ours.scratch / "peer.csv"
    ours.summary(data)
    run = ours.best("predict", data, "-m", ours.model)
    stages = peers.answer("peer_predict.py", data, peer_fit(data, ours.scratch)[1], scores)
    tables.against_peer("predict tall", sum(stages.values()), run, agreement.of_predictions(ours.output, scores))
