"""The state that a fit leaves in the estimator, as scikit-learn's attributes."""

import inspect
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Bunch
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._coefficients import Arrangement
from ._columns import Columns
from ._door import columns_of, results_of, run
from ._facts import facts_of
from ._inputs import Inputs
from ._messages import errors_as
from ._model_file import upgraded_state

if TYPE_CHECKING:
    from ._core import Reply

Floats = NDArray[np.float64]

_DERIVED = ("_facts", "_arrangement", "_covariance")


class FittedState(BaseEstimator):  # type: ignore[misc]
    threads: int | None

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
            values = np.array(list(columns_of(self._run("summary", {"covariance": True})["table"]).values()))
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
        model = None
        if "_model" in state:
            with errors_as(ValueError):
                model = _core.from_bytes(state["_model"])
        state = upgraded_state(state, dict(vars(type(self)())), facts_of(model) if model else None)
        super().__setstate__({name: value for name, value in state.items() if name not in ("_model", "_inputs")})
        if model:
            self._adopt(model, Inputs(**state["_inputs"]), state["notes_"])

    def _run(
        self, command: str, options: dict[str, Any], rows: Columns | None = None, operands: Sequence[str] = ()
    ) -> "Reply":
        check_is_fitted(self)
        return run(command, {"threads": self.threads} | options, rows, [("the model", self._model, None)], operands)

    # No attribute changes before the library has returned, so an error or Ctrl-C leaves the earlier fit whole.
    def _adopt(self, model: _core.Model, inputs: Inputs, notes: list[str], fit: "Reply | None" = None) -> None:
        facts = facts_of(model)
        results = results_of(
            fit or run("summary", {"log_odds": True, "threads": 1}, None, [("the model", model, None)])
        )
        arrangement = Arrangement(results.coefficients["name"].tolist(), facts, inputs)
        means = arrangement.table(results.coefficients["mean"].tolist())
        leading, coefficients = np.hsplit(means, [arrangement.leading])
        is_ordinal = facts["family"] == "ordinal"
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
        self.groups_ = results.get("groups")
        self.family_, self.method_ = facts["family"], results["method"]
        self.prior_scale_ = results["prior"]["scale"]
        self.log_evidence_, self.log_bayes_factor_ = results["log_evidence"], results["log_bf"]
        self.check_, self.sampling_ = results["check"], results["sampling"]
        self.loo_, self.loo_groups_ = results["loo"], results.get("loo_groups")
        self.notes_ = notes
