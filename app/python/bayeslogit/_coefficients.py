"""Where each of the library's coefficients stands in scikit-learn's arrays."""

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._facts import Facts
from ._inputs import Inputs

Floats = NDArray[np.float64]


class Arrangement:
    """A table with a row for each linear predictor. A row has its intercept or thresholds, and then ``names``.

    Main effects follow the order of X's columns, and interactions come after them. The table also has zeros that the
    library does not report: those of constant columns, of the reference class, and of a matched model's intercept.
    """

    def __init__(self, names: list[str], facts: Facts, inputs: Inputs) -> None:
        reported = [(*place, name) for place, name in zip(facts["places"], names, strict=True)]
        position = {_core.as_cell(name): j for j, name in enumerate(inputs.names)}
        is_multinomial = facts["family"] == "multinomial"
        predictors = len(facts["modelled_classes"]) - 1 if is_multinomial else 1
        first = reported[: len(reported) // predictors]  # each predictor has the same features, in one order
        prefix = len(facts["modelled_classes"][1]) + len("~") if is_multinomial else 0
        leading = sum(degree == 0 for degree, *_ in first)
        features = [
            (position[column] if degree == 1 else len(position), j, name[prefix:])
            for j, (degree, column, name) in enumerate(first)
            if degree > 0
        ]
        features = sorted(features + [(position[name], -1, name) for name in facts["constants"]])

        self.names = [name for *_, name in features]
        self._columns = np.array([column for column, *_ in features], dtype=int)  # past the last for an interaction
        self._inputs = len(inputs.names)
        self.follows_columns = np.array_equal(self._columns, np.arange(self._inputs))
        self.leading = max(leading, 1)
        self.shape = (len(inputs.labels) if is_multinomial else 1, self.leading + len(features))
        within = np.arange(len(first))
        for place, (_, j, _) in enumerate(features):
            if j >= 0:
                within[j] = self.leading + place
        rows = [inputs.labels.index(label) for label in facts["modelled_classes"][1:]] if is_multinomial else [0]
        self._places = np.concatenate([row * self.shape[1] + within for row in rows])
        self.order: list[int] = np.argsort(self._places).tolist()  # of the reported coefficients, as the table has them

    def table(self, values: list[float]) -> Floats:
        table = np.zeros(self.shape)
        table.flat[self._places] = values
        return table

    def importances(self, coefficients: Floats) -> Floats:
        """For each column of X, the range of its main effects and 0, which no choice of reference level changes."""
        least, greatest = np.zeros((2, self._inputs + 1, len(coefficients)))
        np.minimum.at(least, self._columns, coefficients.T)
        np.maximum.at(greatest, self._columns, coefficients.T)
        ranges: Floats = (greatest - least).sum(axis=1)
        return ranges[:-1]

    def matrix(self, values: Floats) -> Floats:
        """With a row and a column for each cell of the table."""
        size, count = self.shape[0] * self.shape[1], len(self._places)
        matrix = np.zeros((size, size))
        matrix[np.ix_(self._places, self._places)] = values.reshape(count, count)
        return matrix
