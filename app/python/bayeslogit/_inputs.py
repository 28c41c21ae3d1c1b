"""What a fitted estimator remembers of X and y, and how later rows are matched to that."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._columns import Columns, Levels
from ._facts import Facts
from ._messages import warn
from ._outcomes import checked_outcomes, class_codes, put_weights


@dataclass(frozen=True)
class Inputs:
    names: list[str]  # of X's columns
    is_named: bool  # or else they are x0, x1 and so on
    takes_arrays: bool  # their order is known
    classes: NDArray[Any]
    labels: list[str]  # of those classes, as the model spells them

    def match(self, X: Any, facts: Facts) -> Columns:
        """By name where both sides have names, and else by position."""
        columns = Columns(X)
        columns.known_levels, columns.comparisons = facts["inputs"], facts["comparisons"]
        if columns.is_named and (self.is_named or set(self.names) <= set(columns.names)):
            return columns
        if not self.takes_arrays:
            raise ValueError(f"This model file does not keep the columns' order. Give a DataFrame with {self.names}.")
        if len(columns.names) != len(self.names):
            raise ValueError(
                f"X has {len(columns.names)} features, but BayesianLogisticRegression is expecting "
                f"{len(self.names)} features as input."
            )
        if columns.is_named != self.is_named:
            why = (
                "does not have valid feature names, but the fit had"
                if self.is_named
                else "has feature names, but the fit had no"
            )
            warn(f"X {why} names. Its columns are matched by position.", UserWarning)
        columns.names = self.names
        return columns

    def match_labelled(self, X: Any, y: Any, sample_weight: Any, facts: Facts) -> tuple[Columns, str | None]:
        """X with the outcome and the counts that the model expects; and the name of the weights' column."""
        columns = self.match(X, facts)
        codes = class_codes(checked_outcomes(y, columns.rows), self.classes)
        counts_events = facts["trials"] is not None
        columns.put(facts["target"], codes.astype(float) if counts_events else Levels(codes, self.labels))
        weights = put_weights(columns, sample_weight, facts["weights"])
        ones = np.ones(columns.rows)
        for name, values in (
            (facts["trials"], ones - codes if facts["trials_are_non_events"] else ones),
            (weights, ones),
        ):
            if name is not None and columns.position_of(name) is None:
                columns.put(name, values)
        return columns, weights
