"""The peer of `train --no-checks`: peer_train.py DATA.csv POSTERIOR.npz. Prints its seconds by stage as JSON.

Timed: reading, encoding, finding the mode under our default prior, and factoring the Hessian there.
Not timed: imports, and restating the posterior in the coefficients that we report.
"""

import json
import sys
from dataclasses import dataclass
from functools import partial
from typing import Any

import glum
import numpy as np
import polars as pl
import scipy.linalg
import tabmat
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from stages import Stages
from workloads import OUTCOME

Array = NDArray[np.float64]

PRIOR_VARIANCE = 1.5**2
GRADIENT_TOLERANCE = 1e-8
NEWTON_COLUMNS = 200  # Beyond this, scikit-learn's Newton solver is far slower than its L-BFGS.


@dataclass
class Fit:
    """A posterior on the peer's own columns, and the matrix that turns it into our named coefficients."""

    mode: Array
    precision: Array
    names: list[str]
    to_reported: Array


def factored(curvature: Array, prior_variance: float) -> Array:
    """Adds the prior, pays for the Cholesky factor as we do, and returns the precision."""
    precision = curvature + np.eye(len(curvature)) / prior_variance
    scipy.linalg.cho_factor(precision)
    return precision


def with_intercept(precision: Array, weights: Array, weighted_sums: Array) -> Array:
    return np.block([[weights.sum(), weighted_sums], [weighted_sums[:, None], precision]])


def fit_numeric(stages: Stages, table: pl.DataFrame, y: Array) -> Fit:
    standardised = (pl.all() - pl.all().mean()) / (2 * pl.all().std())
    x = stages.run("encode", lambda: table.select(standardised).to_numpy(order="c"))
    for solver in ["lbfgs", "newton-cholesky"] if table.width <= NEWTON_COLUMNS else ["lbfgs"]:
        model = LogisticRegression(C=PRIOR_VARIANCE, solver=solver, tol=GRADIENT_TOLERANCE, max_iter=1000)
        stages.run("fit", partial(model.fit, x, y))

    def hessian() -> tuple[Array, Array]:
        p = model.predict_proba(x)[:, 1]
        weights = p * (1 - p)
        root = x * np.sqrt(weights)[:, None]
        return weights, factored(root.T @ root, PRIOR_VARIANCE)

    weights, precision = stages.run("hessian", hessian)
    centres, scales = table.mean().to_numpy()[0], 2 * table.std().to_numpy()[0]
    to_reported = np.diag(np.r_[1, 1 / scales])
    to_reported[0, 1:] = -centres / scales
    mode = np.r_[model.intercept_, model.coef_[0]]
    return Fit(mode, with_intercept(precision, weights, weights @ x), ["(Intercept)", *table.columns], to_reported)


def treatment_coding(columns: list[str]) -> tuple[list[str], Array]:
    """From one coefficient a level, named COLUMN[LEVEL], to contrasts with each column's first level."""
    names = ["(Intercept)", *columns]
    matrix = np.eye(len(names))
    references: dict[str, int] = {}
    for j, name in enumerate(names):
        column, bracket, _ = name.partition("[")
        if bracket:
            matrix[j, references.setdefault(column, j)] -= 1
    matrix[0, list(references.values())] = 1
    kept = [j for j in range(len(names)) if j not in references.values()]
    return [names[j] for j in kept], matrix[kept]


def fit_categorical(stages: Stages, table: pl.DataFrame, y: Array) -> Fit:
    variance = PRIOR_VARIANCE / 2  # Of one level, so that a difference of two has the prior's variance.

    def encode() -> Any:
        text = [column for column in table if column.dtype == pl.String]
        coded = table.with_columns(pl.col(column.name).cast(pl.Enum(column.unique().sort())) for column in text)
        return tabmat.from_df(coded.to_pandas())

    x = stages.run("encode", encode)
    model = glum.GeneralizedLinearRegressor(
        family="binomial", alpha=1 / (variance * len(y)), l1_ratio=0, gradient_tol=GRADIENT_TOLERANCE
    )
    stages.run("fit", partial(model.fit, x, y))

    def hessian() -> tuple[Array, Array]:
        p = model.predict(x)
        weights = p * (1 - p)
        return weights, factored(x.sandwich(weights), variance)

    weights, precision = stages.run("hessian", hessian)
    mode = np.r_[model.intercept_, model.coef_]
    return Fit(mode, with_intercept(precision, weights, x.transpose_matvec(weights)), *treatment_coding(x.column_names))


def main(data: str, posterior: str) -> None:
    stages = Stages()
    table = stages.run("read", lambda: pl.read_csv(data))
    pipeline = fit_categorical if pl.String in table.dtypes else fit_numeric
    fit = pipeline(stages, table.drop(OUTCOME), table[OUTCOME].to_numpy().astype(np.float64))
    covariance = fit.to_reported @ np.linalg.solve(fit.precision, fit.to_reported.T)
    np.savez(posterior, names=fit.names, mean=fit.to_reported @ fit.mode, covariance=covariance)
    print(json.dumps(stages.seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
