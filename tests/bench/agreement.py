"""Checks that a timed result is the same answer as the peer's."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

# The peers leave the intercept unpenalised, which moves a mean by up to 0.0009 sd (with 1% events).
# A prior scale of 2 in place of 1.5 moves one on wide by 0.004 sd, and so fails.
NUMERIC_TOLERANCE = 0.002
# glum also gives numeric columns twice our prior variance. In all, clicks differs by 0.0025 sd.
CATEGORICAL_TOLERANCE = 0.005
# Four and a half standard errors of the difference between two samplers with 4,000 effective draws each.
SAMPLING_TOLERANCE = 0.1

Marginals = dict[str, tuple[float, float]]


@dataclass(frozen=True)
class Agreement:
    """The largest difference, in posterior sds."""

    gap: float
    tolerance: float

    @property
    def holds(self) -> bool:
        return self.gap <= self.tolerance

    def __str__(self) -> str:
        return f"{self.gap:.2g} sd" + ("" if self.holds else f" DISAGREES (over {self.tolerance})")


def our_marginals(summary: dict[str, Any]) -> Marginals:
    return {entry["name"]: (entry["mean"], entry["sd"]) for entry in summary["coefficients"]}


def saved_marginals(posterior: Path) -> Marginals:
    with np.load(posterior) as saved:
        moments = zip(saved["mean"], np.sqrt(np.diag(saved["covariance"])), strict=True)
        return dict(zip(saved["names"].tolist(), moments, strict=True))


def of_marginals(ours: Marginals, theirs: Marginals, tolerance: float) -> Agreement:
    """Compares every coefficient's mean and sd."""
    if ours.keys() != theirs.keys():
        raise ValueError(f"only one side has the coefficients {sorted(ours.keys() ^ theirs.keys())[:5]}")
    found = np.array([ours[name] for name in theirs], dtype=float)
    wanted = np.array(list(theirs.values()))
    return Agreement(float(np.max(np.abs(found - wanted) / wanted[:, 1:])), tolerance)


def of_fits(summary: dict[str, Any], peer: dict[str, Any], tolerance: float) -> Agreement:
    """Our --json against a peer's lists of names, means and sds."""
    theirs = dict(zip(peer["names"], zip(peer["mean"], peer["sd"], strict=True), strict=True))
    return of_marginals(our_marginals(summary), theirs, tolerance)


def of_predictions(ours: Path, theirs: Path) -> Agreement:
    """Compares every row's p and interval, beyond the rounding to six digits."""
    found, wanted = (pl.read_csv(path, columns=["p", "p_lower", "p_upper"]).to_numpy() for path in (ours, theirs))
    if found.shape != wanted.shape:
        raise ValueError(f"{len(found)} rows were scored, not {len(wanted)}")
    sd = (wanted[:, 2:] - wanted[:, 1:2]) / (2 * 1.96)
    rounding = 0.6e-5 * 10 ** np.floor(np.log10(wanted))
    return Agreement(float(np.max(np.maximum(np.abs(found - wanted) - rounding, 0) / sd)), NUMERIC_TOLERANCE)
