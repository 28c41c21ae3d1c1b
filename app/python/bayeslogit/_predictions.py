"""Predictions for rows, in the order of ``classes_``."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

if TYPE_CHECKING:
    from ._core import Facts, Scored

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Request:
    """In the form that the extension reads."""

    threads: int
    refuses_missing: bool
    refuses_new_levels: bool
    notes_bad_rows: bool
    population: bool = False
    level: float = 0.95
    draws: int = 0
    seed: int = 1
    lists_remarks: bool = False


class Predictions:
    def __init__(self, scored: "Scored", facts: "Facts", labels: list[str]) -> None:
        self._scored, self._shown, self._labels = scored, facts["labels"], labels
        self._has_classes = bool(facts["modelled_classes"])

    def _by_class(self, numbers: Any) -> Floats:
        shown = np.asarray(numbers).reshape(-1, len(self._shown))
        unused = np.where(np.isnan(shown[:, 0]), np.nan, 0)  # for a class of y that no row of the fit had
        return np.column_stack(
            [shown[:, self._shown.index(label)] if label in self._shown else unused for label in self._labels]
        )

    def probabilities(self) -> Floats:
        if self._has_classes:
            return self._by_class(self._scored["p"])
        return np.column_stack([np.asarray(self._scored["complement"]), np.asarray(self._scored["p"])])

    def intervals(self) -> Floats:
        ends = (self._scored["lower"], self._scored["upper"])
        return np.stack([self._by_class(end) if self._has_classes else np.asarray(end) for end in ends], axis=-1)

    def draws(self, count: int) -> Floats:
        return np.asarray(self._scored["draws"]).reshape(-1, count)

    def remarks(self) -> pd.DataFrame:
        types = {"row": np.int64, "remark": str, "column": str, "detail": str}
        return pd.DataFrame(self._scored["remarks"], columns=list(types)).astype(types)
