"""The peer of `predict`: peer_predict.py DATA.csv POSTERIOR.npz OUT.csv. Prints its seconds by stage as JSON.

The posterior is one that peer_train.py saved, on numeric columns. Imports and loading it are not timed.
"""

import json
import sys
from statistics import NormalDist

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stages import Stages

Array = NDArray[np.float64]

Z_95 = NormalDist().inv_cdf(0.975)
BLOCK_ROWS = 8192  # Blocks that stay in cache are faster than one product over all rows.
# Three points are exact to 1e-6 while the log-odds' variance is under 0.05. On tall it is far smaller.
NODES, WEIGHTS = np.array([-np.sqrt(3), 0, np.sqrt(3)]), np.array([1, 4, 1]) / 6


def logistic(log_odds: Array) -> Array:
    return 1 / (1 + np.exp(-log_odds))


def score(x: Array, mean: Array, root: Array) -> pl.DataFrame:
    """`root` times its transpose is the covariance. The intercept comes first."""
    blocks = []
    for start in range(0, len(x), BLOCK_ROWS):
        rows = x[start : start + BLOCK_ROWS]
        centre = rows @ mean[1:] + mean[0]
        spread = rows @ root[1:]
        spread += root[0]
        sd = np.sqrt(np.einsum("ij,ij->i", spread, spread))
        p = WEIGHTS @ logistic(centre + NODES[:, None] * sd)
        blocks.append([p, logistic(centre - Z_95 * sd), logistic(centre + Z_95 * sd)])
    # Single precision prints about as many digits as we do.
    columns = np.concatenate(blocks, axis=1, dtype=np.float32)
    return pl.DataFrame(dict(zip(["p", "p_lower", "p_upper"], columns, strict=True)))


def main(data: str, posterior: str, output: str) -> None:
    with np.load(posterior) as saved:
        columns, mean, root = saved["names"][1:].tolist(), saved["mean"], np.linalg.cholesky(saved["covariance"])
    stages = Stages()
    x = stages.run("read", lambda: pl.read_csv(data, columns=columns).to_numpy())
    scores = stages.run("score", lambda: score(x, mean, root))
    stages.run("write", lambda: scores.write_csv(output))
    print(json.dumps(stages.seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
