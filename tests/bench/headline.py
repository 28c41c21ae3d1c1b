"""Training and predicting on large tables, against polars with scikit-learn, glum or numpy."""

from pathlib import Path

import agreement
import peers
from ours import Ours, best_of
from tables import Tables
from workloads import TALL, Workload

ROUNDS = 2


def peer_fit(data: Path, scratch: Path) -> tuple[float, Path]:
    """The peer's seconds, and the file of its posterior."""
    posterior = scratch / f"{data.stem}.npz"
    return sum(peers.answer("peer_train.py", data, posterior).values()), posterior


def train(work: Workload, ours: Ours, tables: Tables) -> None:
    """The peer stops at Laplace's method, as --no-checks does. The default may go further, and says how far."""
    data = work.file()
    summary, laplace = ours.summary(data), ours.summary(data, "--no-checks")
    # The three take turns, so that one slow spell of the machine does not decide a ratio.
    rounds = [(ours.train(data), ours.train(data, "--no-checks"), peer_fit(data, ours.scratch)) for _ in range(ROUNDS)]
    default, bare = best_of([runs[0] for runs in rounds]), best_of([runs[1] for runs in rounds])
    peer, posterior = min(runs[2] for runs in rounds)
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
