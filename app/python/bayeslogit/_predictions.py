"""Predictions for rows, in the order of ``classes_``."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ._door import columns_of, frame_of
from ._facts import Facts

if TYPE_CHECKING:
    from ._core import Reply

Floats = NDArray[np.float64]


class Predictions:
    def __init__(self, reply: "Reply", facts: Facts, labels: list[str]) -> None:
        self._columns, self._remarks = columns_of(reply["table"]), reply["entries"]["remarks"]
        self._labels, self._has_classes = labels, bool(facts["modelled_classes"])

    def _figure(self, name: str) -> Floats:
        if not self._has_classes:
            return np.asarray(self._columns[name])
        any_class = next(iter(self._columns.values()))
        unused = np.where(np.isnan(any_class), np.nan, 0)  # for a class of y that no row of the fit had
        return np.column_stack([self._columns.get(f"{name}[{label}]", unused) for label in self._labels])

    def probabilities(self) -> Floats:
        p = self._figure("p")
        return p if self._has_classes else np.column_stack([self._columns["complement"], p])

    def intervals(self) -> Floats:
        return np.stack([self._figure("p_lower"), self._figure("p_upper")], axis=-1)

    def draws(self) -> Floats:
        names = dict.fromkeys(name.partition("[")[0] for name in self._columns if name.startswith("draw_"))
        return np.stack([self._figure(name) for name in names], axis=1)

    def remarks(self) -> pd.DataFrame:
        return frame_of(self._remarks).astype({"remark": str, "column": str, "detail": str})
