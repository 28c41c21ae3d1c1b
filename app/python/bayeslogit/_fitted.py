"""The state that a fit leaves in the estimator, as scikit-learn's attributes."""

import inspect
import json
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Bunch
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._coefficients import Arrangement
from ._inputs import Inputs
from ._messages import errors_as
from ._questions import SPREAD_FIELDS, frame_of
from ._settings import settings_of

Floats = NDArray[np.float64]

_DERIVED = ("_facts", "_arrangement", "_covariance")


def _bunch(fields: dict[str, Any] | None) -> Bunch | None:
    if fields is None:
        return None
    return Bunch(**{name: _bunch(value) if isinstance(value, dict) else value for name, value in fields.items()})


class FittedState(BaseEstimator):  # type: ignore[misc]
    classes_: NDArray[Any]
    coef_names_: NDArray[np.object_]
    intercept_: Floats
    thresholds_: Floats | None
    grades_: NDArray[Any] | None
    groups_: pd.DataFrame | None
    family_: str
    method_: str
    prior_scale_: float | None
    log_evidence_: float | None
    log_bayes_factor_: float | None
    check_: Bunch | None
    loo_: Bunch | None
    loo_groups_: Bunch | None
    sampling_: Bunch | None
    notes_: list[str]
    n_features_in_: int
    feature_names_in_: NDArray[np.object_]

    @property
    def coef_(self) -> Floats:
        check_is_fitted(self)
        # scikit-learn's selectors take coef_ to have one column for each of X's. Denied it, they use the importances.
        frame = inspect.currentframe()
        caller = frame.f_back.f_globals.get("__name__", "") if frame and frame.f_back else ""
        if caller.startswith("sklearn.feature_selection.") and not self._arrangement.follows_columns:
            raise AttributeError("coef_ does not have one column for each of X's. Select by feature_importances_.")
        coefficients: Floats = vars(self)["coef_"]
        return coefficients

    @coef_.setter
    def coef_(self, coefficients: Floats) -> None:
        self.__dict__["coef_"] = coefficients

    @property
    def feature_importances_(self) -> Floats:
        coefficients = self.coef_
        return self._arrangement.importances(coefficients)

    @property
    def covariance_(self) -> Floats:
        check_is_fitted(self)
        if self._covariance is None:
            values = np.asarray(self._model.covariance(settings_of(self).threads))
            self._covariance: Floats | None = self._arrangement.matrix(values)
        return self._covariance

    def __dir__(self) -> list[str]:
        # A notebook's display reads every attribute that is listed, and this one can take gigabytes to compute.
        # BaseEstimator's own list would read it too.
        hidden = "covariance_" if vars(self).get("_covariance") is None else None
        return [name for name in object.__dir__(self) if name != hidden and hasattr(self, name)]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in super().__getstate__().items() if name not in _DERIVED}
        if "_model" in state:
            state.update(_model=self._model.to_bytes(), _inputs=vars(self._inputs))
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        # An older pickle lacks the later parameters and attributes, and has its inputs under other names.
        state = {**vars(type(self)()), **state} if "family" not in state else dict(state)
        saved, inputs = state.pop("_model", None), state.pop("_inputs", None)
        super().__setstate__(state)
        if saved is None:
            return
        with errors_as(ValueError):
            model = _core.from_bytes(saved)
        if inputs is None:
            names, takes_arrays, labels = state["_names"], state["_takes_arrays"], model.facts()["labels"]
            inputs = vars(Inputs(names, "feature_names_in_" in state, takes_arrays, state["classes_"], labels))
        self._adopt(model, Inputs(**inputs), state["notes_"], threads=1)

    # No attribute changes before the library has returned, so an error or Ctrl-C leaves the earlier fit whole.
    def _adopt(self, model: _core.Model, inputs: Inputs, notes: list[str], threads: int) -> None:
        facts = model.facts()
        _, reported, text = model.describe(0.95, True, threads)
        results = json.loads(text)
        arrangement = Arrangement(reported, facts, inputs)
        leading, coefficients = np.hsplit(arrangement.table([row[-1][1] for row in reported]), [arrangement.leading])
        is_ordinal = facts["family"] == "ordinal"
        groups = frame_of(results["groups"], SPREAD_FIELDS) if facts["groups"] else None
        grades = inputs.classes[[inputs.labels.index(label) for label in facts["modelled_classes"]]]

        self._model, self._facts, self._inputs, self._arrangement = model, facts, inputs, arrangement
        self._covariance = None
        self.classes_, self.n_features_in_ = inputs.classes, len(inputs.names)
        self.__dict__.pop("feature_names_in_", None)
        if inputs.is_named:
            self.feature_names_in_ = np.array(inputs.names, dtype=object)
        self.coef_, self.coef_names_ = coefficients.copy(), np.array(arrangement.names, dtype=object)
        self.intercept_ = np.zeros(1) if is_ordinal else leading[:, 0].copy()
        self.thresholds_, self.grades_ = (leading[0].copy(), grades) if is_ordinal else (None, None)
        self.groups_ = groups
        self.family_, self.method_ = facts["family"], facts["method"]
        self.prior_scale_ = results["prior"]["scale"]
        self.log_evidence_, self.log_bayes_factor_ = results["log_evidence"], results["log_bf"]
        self.check_, self.sampling_ = _bunch(results["check"]), _bunch(results["sampling"])
        self.loo_, self.loo_groups_ = _bunch(results["loo"]), _bunch(results.get("loo_groups"))
        self.notes_ = notes
