"""y and sample_weight, and the classes as a model file spells them."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import assert_all_finite, check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from . import _core
from ._columns import Columns, Levels
from ._series import as_frame, as_pandas, has_own_order
from ._settings import is_multiclass, listed_grades

_ON_CODES = (
    "scikit-learn's ensembles and cross_val_predict put such codes in place of the classes, in sorted order, which "
    "scrambles grades that are words. Number the grades yourself, from 0 for the lowest, and list those numbers in "
    "order=[0, 1, ...]."
)


def _as_column(y: Any) -> Any:
    frame = None if isinstance(y, pd.DataFrame) else as_frame(y)
    return frame.column(0).to_frame() if frame and len(frame.labels) == 1 else as_pandas(y)


def _as_series(y: Any) -> Any:
    column = _as_column(y)
    column = as_pandas(column.iloc[:, 0]) if isinstance(column, pd.DataFrame) else column
    return pd.Series(column) if isinstance(column, pd.Categorical | pd.CategoricalIndex) else column


def checked_outcomes(y: Any, rows: int) -> NDArray[Any]:
    if y is None:
        raise ValueError("BayesianLogisticRegression requires y to be passed, but the target y is None.")
    y = _as_column(y)
    if hasattr(y, "isna") and np.any(y.isna()):
        raise ValueError("Input y contains NaN. Drop the rows that have no outcome.")
    outcomes: NDArray[Any] = column_or_1d(y, warn=True)
    assert_all_finite(outcomes, input_name="y")
    if len(outcomes) != rows:
        raise ValueError(f"X has {rows} rows, but y has {len(outcomes)}.")
    return outcomes


def _distinct(outcomes: NDArray[Any]) -> NDArray[Any]:
    # Sorting a million strings to learn that there are two would take longer than the fit.
    native = outcomes.astype(outcomes.dtype.newbyteorder("="), copy=False)
    distinct = np.asarray(pd.Series(native).unique(), native.dtype)
    if not all(isinstance(value, pd.Interval) for value in distinct):
        check_classification_targets(np.tile(distinct, 3))  # it warns if the values are mostly distinct
    return np.unique(distinct)


def _family_for(classes: NDArray[Any], estimator: Any) -> str:
    if len(classes) < 2:
        raise ValueError("y has one class or none, and two are needed. partial_fit(X, y, classes=...) can name both.")
    if len(classes) > 2 and not is_multiclass(estimator):
        raise ValueError(
            f"Only binary classification is supported with these parameters, and y has {len(classes)} classes. "
            "family='multinomial' and family='ordinal' take more, but not with method='ep' or strata, "
            "and only 'ordinal' has other links."
        )
    return estimator.family if estimator.family != "auto" else "binomial" if len(classes) == 2 else "multinomial"


def _grades(y: Any, classes: NDArray[Any], estimator: Any) -> list[Any]:
    """From the lowest to the highest. They may include some that y lacks, and lack some that a subset leaves out."""
    dtype = getattr(_as_series(y), "dtype", None)
    are_codes = classes.dtype != bool and classes.tolist() == list(range(len(classes)))
    if (listed := listed_grades(estimator)) is not None:
        grades = listed
    elif isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
        grades = dtype.categories.tolist()
    elif any(isinstance(value, str | bytes) for value in classes):
        raise ValueError(
            f"The grades of y are words, whose order is not known: {classes.tolist()}. List them from the lowest to "
            "the highest in order=[...], or make y an ordered categorical."
        )
    elif are_codes:
        raise ValueError(f"The grades of y are the codes {classes.tolist()}, whose order is not known. {_ON_CODES}")
    else:
        grades = classes.tolist()
    for value in classes.tolist():
        if value not in grades and (estimator.subset is None or (are_codes and not set(grades) & set(classes))):
            remedy = _ON_CODES if are_codes else "Add it there, or correct y."
            raise ValueError(f"y holds {value!r}, which is not in order={grades}. {remedy}")
    return grades


def _unordered_classes(y: Any, classes: NDArray[Any], outcome: Levels) -> Levels:
    """With the reference first: a categorical's first category, as in R, or else the first of two classes."""
    series = _as_series(y)
    if not (isinstance(series, pd.Series) and has_own_order(series)):
        return outcome._replace(is_ordered=len(classes) == 2)  # the library would take the non-event, by its name
    order = np.argsort(series.cat.categories.get_indexer(classes))
    return Levels(np.argsort(order).astype(np.int32)[outcome.codes], [outcome.names[k] for k in order], True)


def class_codes(outcomes: NDArray[Any], classes: NDArray[Any]) -> NDArray[np.int32]:
    codes = np.full(len(outcomes), -1, np.int32)
    for code, value in enumerate(classes):
        codes[outcomes == value] = code
    if (codes < 0).any():
        raise ValueError(f"y holds {outcomes[codes < 0][:1].tolist()[0]!r}, but the classes are {classes.tolist()}.")
    return codes


def _meaning(label: str) -> float | str:
    number = _core.as_number(label)
    return label.casefold() if number is None else number


def labels_of(classes: NDArray[Any]) -> list[str]:
    labels = [_core.as_cell(str(value)) for value in classes]
    if not all(labels) or len({_meaning(label) for label in labels}) < len(labels):
        raise ValueError(
            f"A model file could not tell the classes {classes.tolist()} apart or from a missing value. Rename one."
        )
    return labels


def classes_of(labels: list[str]) -> NDArray[Any]:
    if {label.casefold() for label in labels} == {"false", "true"}:
        return np.array([label.casefold() == "true" for label in labels])
    for kind in (int, float):
        try:
            if all(str(kind(label)) == label for label in labels):  # so that 007 stays text
                return np.array([kind(label) for label in labels])
        except ValueError:
            continue
    return np.array(labels, dtype=object)


def interval_of(label: str) -> Any:
    """The pandas Interval that prints as the label, such as (0, 10]."""
    ends = [int(end) if end.lstrip("-").isdigit() else float(end) for end in label[1:-1].split(", ")]
    closed = {"(]": "right", "[)": "left", "[]": "both", "()": "neither"}[label[0] + label[-1]]
    return pd.Interval(ends[0], ends[1], closed)


def checked_weights(sample_weight: Any, rows: int) -> NDArray[np.float64]:
    given = as_pandas(sample_weight)
    if np.isscalar(given) or getattr(given, "shape", None) == ():
        given = np.full(rows, given)
    weights: NDArray[np.float64] = check_array(
        given, ensure_2d=False, dtype=np.float64, order="C", input_name="sample_weight"
    )
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {rows} rows.")
    if not weights.any():
        raise ValueError("Every sample_weight is zero.")
    return weights


def put_weights(columns: Columns, sample_weight: Any, name: str | None = None) -> str | None:
    """Sets any weights beside X, and returns the name of their column."""
    if sample_weight is not None:
        name = name or columns.unused_name("sample_weight")
        columns.put(name, checked_weights(sample_weight, columns.rows))
    return name


def _target_name(formula: str | None, y: Any, columns: Columns) -> str:
    """The formula's outcome, which y then stands for even if X has it; else y's own name."""
    left, tilde, _ = (formula or "").partition("~")
    if tilde and left.strip().startswith("cbind("):
        raise ValueError("y holds classes, so the formula cannot use cbind(). Give the counts as sample_weight.")
    if tilde and left.strip():
        called = re.fullmatch(r"\s*factor\s*\((.*)\)\s*", left)
        return _core.as_cell((called[1] if called else left).strip().strip("`'\""))
    name = getattr(y, "name", None)
    return columns.unused_name((_core.as_cell(name) if isinstance(name, str) else "") or "y")


def _refuse_codes(y: Any, labels: list[str], family: str, estimator: Any) -> None:
    """A class such as 99 is taken for a missing answer, unless the user has listed the classes or chosen the rows."""
    is_categorical = isinstance(getattr(_as_series(y), "dtype", None), pd.CategoricalDtype)
    if family == "binomial" or is_categorical or estimator.order is not None or estimator.subset is not None:
        return
    if codes := _core.codes_among(labels):
        remedy = "list all the grades in order=[...]" if family == "ordinal" else "make y a pandas categorical"
        raise ValueError(
            f"y holds {' and '.join(codes)}, which stands apart from its other values and looks like a code for a "
            f"missing answer. If it is one, drop those rows. If it is a real outcome, {remedy}."
        )


def put_first_outcomes(
    columns: Columns, y: Any, declared: Any, sample_weight: Any, estimator: Any
) -> tuple[dict[str, Any], NDArray[Any], list[str]]:
    """Sets y and the weights beside X for a first fit. Returns their options, the sorted classes and their labels."""
    outcomes = checked_outcomes(y, columns.rows)
    classes = _distinct(outcomes if declared is None else np.asarray(declared))
    family = _family_for(classes, estimator)
    codes, labels = class_codes(outcomes, classes), labels_of(classes)
    if family != "binomial" and (absent := classes[np.bincount(codes, minlength=len(classes)) == 0].tolist()):
        raise ValueError(f"The first batch of a {family} model must hold every class, and it lacks {absent}.")
    if family != "binomial" and sample_weight is not None:
        counted = np.bincount(codes, checked_weights(sample_weight, columns.rows) != 0)
        if np.count_nonzero(counted) < 2:
            raise ValueError("Only one class of y has a sample_weight above zero, and two are needed.")
    if declared is None:
        _refuse_codes(y, labels, family, estimator)
    order = None
    if family == "ordinal":
        label_of = dict(zip(classes.tolist(), labels, strict=True))
        order = [label_of.get(grade) or _core.as_cell(str(grade)) for grade in _grades(y, classes, estimator)]
    target = _target_name(estimator.formula, y, columns)
    levels = Levels(codes, labels)
    columns.put(target, _unordered_classes(y, classes, levels) if family == "multinomial" else levels)
    options = {
        "target": target,
        "categorical": [target],  # codes among the classes were looked for above, with Python's own remedies
        "family": family,
        "positive": labels[1] if family == "binomial" else None,
        "order": order,
        "weights": put_weights(columns, sample_weight),
    }
    return options, classes, labels
