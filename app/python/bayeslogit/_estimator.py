import os
import warnings
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._columns import Columns, Levels, array_names
from ._messages import errors_as, tell
from ._outcomes import checked_outcomes, checked_weights, classes_of, event_codes, labels_of, two_classes
from ._settings import checked_level, require, settings_of
from ._summary import Coefficient, Summary

Floats = NDArray[np.float64]


class BayesianLogisticRegression(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Bayesian logistic regression for two classes. The columns need no scaling or one-hot encoding.

    Parameters
    ----------
    prior : str or list of str, optional
        As the program's ``--prior``: ``"normal(0,1)"``, ``"t(4)"``, ``"learn"``, ``"flat"``, or for one term,
        ``"smoke=or(1.2,3.5)"``.
    prior_scale : float or "learn", default 1.5
        The default prior's sd of a log odds ratio, per 2 sd of a column or between two levels.
    method : {"laplace", "ep", "sample", "auto"}, default "laplace"
        Expectation propagation is closer to the posterior, and sampling is exact. "auto" takes the first of
        the three that is accurate.
    formula : str, optional
        Such as ``"y ~ a * b + spline(x) + factor(g)"``. An array's columns are ``x0``, ``x1``, and so on.
    subset : str, optional
        Such as ``'age >= 18 & site != "pilot"'``. Only the rows where it is true are learned from. All are predicted.
    missing : {"error", "drop", "impute"}, default "error"
        What becomes of a row with NaN in a column that the model uses.
    new_levels : {"prior", "error"}, default "prior"
        A level that the first fit did not see gets its effect from the prior, or is an error.
    seed : int, default 1
        For ``method="sample"``.
    threads : int, optional
        One for each core by default. Results do not depend on it.

    Attributes
    ----------
    classes_ : array of shape (2,)
        The second is the event.
    coef_ : array of shape (1, n_coefficients)
        Posterior means, in log-odds per unit or against the first level. A constant column's is 0.
    coef_names_ : array of shape (n_coefficients,)
    intercept_ : array of shape (1,)
    covariance_ : array of shape (1 + n_coefficients, 1 + n_coefficients)
        The posterior covariance, the intercept first.
    log_evidence_ : float or None
        ln p(y | X) over all batches; None under a flat prior.
    notes_ : list of str
        What the last fit also gave as ``Note`` warnings.
    n_features_in_ : int
    feature_names_in_ : array of shape (n_features_in_,)
        Only if X had names.
    """

    classes_: NDArray[Any]
    coef_: Floats
    coef_names_: NDArray[np.object_]
    intercept_: Floats
    log_evidence_: float | None
    notes_: list[str]
    n_features_in_: int
    feature_names_in_: NDArray[np.object_]

    def __init__(
        self,
        *,
        prior: str | list[str] | None = None,
        prior_scale: float | Literal["learn"] = 1.5,
        method: Literal["laplace", "ep", "sample", "auto"] = "laplace",
        formula: str | None = None,
        subset: str | None = None,
        missing: Literal["error", "drop", "impute"] = "error",
        new_levels: Literal["prior", "error"] = "prior",
        seed: int = 1,
        threads: int | None = None,
    ) -> None:
        self.prior = prior
        self.prior_scale = prior_scale
        self.method = method
        self.formula = formula
        self.subset = subset
        self.missing = missing
        self.new_levels = new_levels
        self.seed = seed
        self.threads = threads

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fits afresh. A weight is a frequency: 2 is the row given twice."""
        with errors_as(ValueError):
            self._train(X, y, None, sample_weight)
        tell(self.notes_, stacklevel=2)
        return self

    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Takes the posterior so far as the prior of these rows. New levels join the model.

        The first batch fixes the prior, the terms and their scales. It needs ``classes`` if it lacks one of them.
        """
        require(self.method != "sample", "method", self.method, "'laplace', 'ep' or 'auto' for partial_fit")
        with errors_as(ValueError):
            if self.__sklearn_is_fitted__():
                self._update(X, y, classes, sample_weight)
            else:
                self._train(X, y, classes, sample_weight, gaussian=True)
        tell(self.notes_, stacklevel=2)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each class's probability, averaged over the posterior, in shape (n_samples, 2)."""
        return np.column_stack(self._score(X)[:2])

    def predict_interval(self, X: ArrayLike, level: float = 0.95) -> Floats:
        """The central credible interval of the probability of ``classes_[1]``, in shape (n_samples, 2)."""
        return np.column_stack(self._score(X, level)[2:])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The more probable class."""
        complement, p = self._score(X)[:2]
        if np.isnan(p).any():
            raise ValueError(f"X, row {np.isnan(p).argmax()} has no prediction, so no class. predict_proba gives NaN.")
        return self.classes_.take((p > complement).astype(np.intp))

    def summary(self, level: float = 0.95, *, log_odds: bool = False) -> Summary:
        """The odds ratios, or the weights themselves, with the evidence and the checks of the last fit."""
        check_is_fitted(self)
        text, rows = self._model.describe(checked_level(level), bool(log_odds), settings_of(self).threads)
        return Summary(f"{text}\n{self._assessment}".rstrip(), [Coefficient(*estimate) for _, estimate in rows])

    @property
    def covariance_(self) -> Floats:
        check_is_fitted(self)
        if self._covariance is None:
            size, fitted = 1 + self.coef_.size, self._fitted_positions
            covariance = np.zeros((size, size))
            values = np.asarray(self._model.covariance(settings_of(self).threads))
            covariance[np.ix_(fitted, fitted)] = values.reshape(len(fitted), len(fitted))
            self._covariance: Floats | None = covariance
        return self._covariance

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Writes the program's model file. Only with ``force`` does it replace a file that is not a model."""
        check_is_fitted(self)
        with errors_as(OSError):
            self._model.save(os.fsencode(Path(path).absolute()), bool(force))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Opens a model file from ``save`` or from the program."""
        Path(path).stat()  # for Python's own FileNotFoundError
        with errors_as(ValueError):
            model = _core.load(os.fsencode(Path(path).absolute()))
        facts = model.facts()
        loaded = cls(
            prior_scale=facts["prior_scale"] or "learn",
            method=facts["method"],
            subset=facts["subset"],
            missing="impute" if facts["imputes"] else "drop",
        )
        names = [*facts["inputs"], *facts["constants"]]
        is_named = set(names) != set(array_names(len(names))) or not names
        loaded._adopt(model, model.stored_assessment(), [], names if is_named else array_names(len(names)))
        loaded._set_inputs(classes_of(facts["labels"]), is_named, takes_arrays=not is_named)
        first, event = loaded.classes_.tolist()
        if event < first:
            loaded.notes_.append(
                f"the event is {event!r}, so classes_ is {[first, event]}, which is not in sorted order. "
                "scikit-learn's metrics assume that it is: give them y == classes_[1]."
            )
        tell(loaded.notes_, stacklevel=2)
        return loaded

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = self.missing != "error"
        return tags

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "_model" in state:
            state.update(_model=self._model.to_bytes(), _covariance=None)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = {"subset": None, "new_levels": "prior", **state}  # which older pickles lack
        if "_model" in state:
            with errors_as(ValueError):
                state = {**state, "_model": _core.from_bytes(state["_model"])}
        super().__setstate__(state)

    # No attribute changes before the library has returned, so an error or Ctrl-C leaves the earlier fit whole.
    def _train(self, X: Any, y: Any, classes: Any, sample_weight: Any, gaussian: bool = False) -> None:
        settings = settings_of(self)
        columns = Columns(X)
        names = columns.names
        outcomes = checked_outcomes(y, columns.rows)
        classes = two_classes(outcomes if classes is None else np.asarray(classes))
        labels = labels_of(classes)
        target = _target_name(settings.formula, y, columns)
        columns.put(target, Levels(event_codes(outcomes, classes), list(labels)))
        weights = None
        if sample_weight is not None:
            weights = columns.unused_name("sample_weight")
            columns.put(weights, checked_weights(sample_weight, columns.rows))
        self._adopt(*_core.train(columns, settings, target, labels, weights, gaussian), names)
        self._set_inputs(classes, columns.is_named, takes_arrays=True)

    def _update(self, X: Any, y: Any, classes: Any, sample_weight: Any) -> None:
        if classes is not None and set(np.asarray(classes).tolist()) != set(self.classes_.tolist()):
            raise ValueError(f"classes is {classes!r}, but the model's are {self.classes_.tolist()}.")
        columns, facts = self._match(X), self._facts
        codes = event_codes(checked_outcomes(y, columns.rows), self.classes_)
        counts_events = facts["trials"] is not None
        columns.put(facts["target"], codes.astype(float) if counts_events else Levels(codes, list(facts["labels"])))
        weights = facts["weights"]
        if sample_weight is not None:
            weights = weights or columns.unused_name("sample_weight")
            columns.put(weights, checked_weights(sample_weight, columns.rows))
        ones = np.ones(columns.rows)
        for name, values in (
            (facts["trials"], ones - codes if facts["trials_are_non_events"] else ones),
            (weights, ones),
        ):
            if name is not None and columns.position_of(name) is None:
                columns.put(name, values)
        self._adopt(*self._model.update(columns, settings_of(self), weights), self._names)

    def _score(self, X: Any, level: float = 0.95) -> list[Floats]:
        check_is_fitted(self)
        with errors_as(ValueError):
            results, notes = self._model.predict(self._match(X), settings_of(self), checked_level(level))
        tell(notes, stacklevel=3)
        return [np.asarray(values) for values in results]

    def _match(self, X: Any) -> Columns:
        """By name where both sides have names, and else by position."""
        columns = Columns(X)
        columns.known_levels = self._facts["inputs"]
        is_named = hasattr(self, "feature_names_in_")
        if columns.is_named and (is_named or set(self._names) <= set(columns.names)):
            return columns
        if not self._takes_arrays:
            raise ValueError(f"A model file does not keep the columns' order. Give a DataFrame with {self._names}.")
        if len(columns.names) != self.n_features_in_:
            raise ValueError(
                f"X has {len(columns.names)} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        if columns.is_named != is_named:
            why = (
                "does not have valid feature names, but the fit had"
                if is_named
                else "has feature names, but the fit had no"
            )
            warnings.warn(f"X {why} names. Its columns are matched by position.", UserWarning, stacklevel=4)
        columns.names = self._names
        return columns

    def _adopt(self, model: _core.Model, assessment: str, notes: list[str], names: list[str]) -> None:
        facts = model.facts()
        _, rows = model.describe(0.95, True, settings_of(self).threads)
        coefficients, fitted = _with_constants(rows, facts["constants"], names)
        self._model, self._facts, self._assessment, self._names = model, facts, assessment, names
        self._covariance, self._fitted_positions = None, fitted
        self.intercept_ = np.array([coefficients[0][1]])
        self.coef_ = np.array([[mean for _, mean in coefficients[1:]]])
        self.coef_names_ = np.array([name for name, _ in coefficients[1:]], dtype=object)
        self.log_evidence_ = facts["log_evidence"]
        self.notes_ = notes

    def _set_inputs(self, classes: NDArray[Any], is_named: bool, *, takes_arrays: bool) -> None:
        self.classes_, self.n_features_in_, self._takes_arrays = classes, len(self._names), takes_arrays
        self.__dict__.pop("feature_names_in_", None)
        if is_named:
            self.feature_names_in_ = np.array(self._names, dtype=object)


def _target_name(formula: str | None, y: Any, columns: Columns) -> str:
    """The formula's outcome, which y then stands for even if X has it; else y's own name."""
    left, tilde, _ = (formula or "").partition("~")
    if tilde and left.strip().startswith("cbind("):
        raise ValueError("y holds classes, so the formula cannot use cbind(). Give the counts as sample_weight.")
    if tilde and left.strip():
        return _core.as_cell(left.strip().strip("`'\""))
    name = getattr(y, "name", None)
    return columns.unused_name((_core.as_cell(name) if isinstance(name, str) else "") or "y")


def _with_constants(
    rows: list[tuple[str, tuple[str, float, float, float, float, float]]], constants: list[str], names: list[str]
) -> tuple[list[tuple[str, float]], list[int]]:
    """Names and means, with a zero where each constant column stands in X; and the positions of the others."""
    order = {_core.as_cell(name): j for j, name in enumerate(names)}
    waiting = sorted(constants, key=order.__getitem__, reverse=True)
    coefficients: list[tuple[str, float]] = []
    fitted = []
    for column, (name, mean, *_) in rows:
        while coefficients and waiting and order[waiting[-1]] < order.get(column, 0):
            coefficients.append((waiting.pop(), 0.0))
        fitted.append(len(coefficients))
        coefficients.append((name, mean))
    return coefficients + [(name, 0.0) for name in reversed(waiting)], fitted
