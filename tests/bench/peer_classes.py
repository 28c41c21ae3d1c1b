"""The peer of `train --family multinomial`: peer_classes.py DATA.csv. Prints its answer as JSON.

Timed: reading, encoding, and finding the mode under our default prior. It computes no covariance.
"""

import json
import sys
from functools import partial

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

from peer_train import GRADIENT_TOLERANCE, PRIOR_VARIANCE
from stages import Stages
from workloads import OUTCOME


def main(data: str) -> None:
    stages = Stages()
    table = stages.run("read", lambda: pl.read_csv(data))
    columns = table.drop(OUTCOME)
    labels, y = table[OUTCOME].unique().sort(), table[OUTCOME].rank("dense").to_numpy()
    standardised = (pl.all() - pl.all().mean()) / (2 * pl.all().std())
    x = stages.run("encode", lambda: columns.select(standardised).to_numpy(order="c"))
    model = LogisticRegression(C=PRIOR_VARIANCE / 2, tol=GRADIENT_TOLERANCE, max_iter=1000)
    stages.run("fit", partial(model.fit, x, y))

    slopes = model.coef_ / (2 * columns.std().to_numpy())
    reported = np.c_[model.intercept_ - slopes @ columns.mean().to_numpy()[0], slopes]
    modes = {
        f"{label}~{name}": float(mode)
        for label, own in zip(labels[1:], reported[1:] - reported[0], strict=True)
        for name, mode in zip(["(Intercept)", *columns.columns], own, strict=True)
    }
    print(json.dumps({"seconds": sum(stages.seconds.values()), "modes": modes}))


if __name__ == "__main__":
    main(*sys.argv[1:])
