"""y and sample_weight, and the classes as a model file spells them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import assert_all_finite, check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from . import _core


def checked_outcomes(y: Any, rows: int) -> NDArray[Any]:
    if y is None:
        raise ValueError("BayesianLogisticRegression requires y to be passed, but the target y is None.")
    if hasattr(y, "isna") and np.any(y.isna()):
        raise ValueError("Input y contains NaN. Drop the rows that have no outcome.")
    outcomes: NDArray[Any] = column_or_1d(y, warn=True)
    assert_all_finite(outcomes, input_name="y")
    if len(outcomes) != rows:
        raise ValueError(f"X has {rows} rows, but y has {len(outcomes)}.")
    return outcomes


def two_classes(outcomes: NDArray[Any]) -> NDArray[Any]:
    # Sorting a million strings to learn that there are two would take longer than the fit.
    first, others = outcomes[:1], outcomes[outcomes != outcomes[:1]]
    distinct = np.concatenate([first, others[:1], others[others != others[:1]]])
    check_classification_targets(distinct)
    classes = np.unique(distinct)
    if len(classes) > 2:
        raise ValueError(
            f"Only binary classification is supported, and y has {len(classes)} classes. "
            "Fit y == value, or use sklearn.multiclass.OneVsRestClassifier."
        )
    if len(classes) < 2:
        raise ValueError("y has one class or none, and two are needed. partial_fit(X, y, classes=...) can name both.")
    return classes


def event_codes(outcomes: NDArray[Any], classes: NDArray[Any]) -> NDArray[np.int32]:
    is_event = outcomes == classes[1]
    strays = outcomes[~is_event & (outcomes != classes[0])]
    if len(strays) > 0:
        raise ValueError(f"y holds {strays[:1].tolist()[0]!r}, but the classes are {classes.tolist()}.")
    return np.asarray(is_event, np.int32)


def _meaning(label: str) -> float | str:
    number = _core.as_number(label)
    return label.casefold() if number is None else number


def labels_of(classes: NDArray[Any]) -> tuple[str, str]:
    negative, positive = (_core.as_cell(str(value)) for value in classes)
    if not negative or not positive or _meaning(negative) == _meaning(positive):
        raise ValueError(
            f"A model file could not tell the classes {classes.tolist()} apart or from a missing value. Rename one."
        )
    return negative, positive


def classes_of(labels: tuple[str, str]) -> NDArray[Any]:
    if {label.casefold() for label in labels} == {"false", "true"}:
        return np.array([label.casefold() == "true" for label in labels])
    for kind in (int, float):
        try:
            if all(str(kind(label)) == label for label in labels):  # so that 007 stays text
                return np.array([kind(label) for label in labels])
        except ValueError:
            continue
    return np.array(labels, dtype=object)


def checked_weights(sample_weight: Any, rows: int) -> NDArray[np.float64]:
    weights: NDArray[np.float64] = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, order="C", input_name="sample_weight"
    )
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {rows} rows.")
    if not weights.any():
        raise ValueError("Every sample_weight is zero.")
    return weights
