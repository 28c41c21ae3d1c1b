import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from . import _core, _questions
from ._columns import Columns
from ._fitted import FittedState, Floats
from ._inputs import Inputs
from ._messages import errors_as, tell
from ._model_file import recall, record_of
from ._outcomes import checked_weights, put_first_outcomes, put_weights
from ._predictions import Predictions, Request
from ._settings import (
    Settings,
    checked_draws,
    checked_level,
    checked_seed,
    is_multiclass,
    require,
    require_choice,
    settings_of,
)
from ._summary import Coefficient, Summary

Rows = Any  # an array, or a data frame of pandas, polars or pyarrow


class BayesianLogisticRegression(ClassifierMixin, FittedState):  # type: ignore[misc]
    """Bayesian logistic regression, for two classes or more. The columns need no scaling or one-hot encoding.

    Parameters
    ----------
    prior : str or list of str, optional
        As the program's ``--prior``: ``"normal(0,1)"``, ``"t(4)"``, ``"learn"``, ``"flat"``, or for one term,
        ``"smoke=or(1.2,3.5)"``.
    prior_scale : float or "learn", optional
        The default prior's sd of a log odds ratio, per 2 sd of a column or between two levels. Unless it is given, it
        is 1.5, or wider if the data call for it.
    method : {"laplace", "corrected", "ep", "sample", "auto"}, optional
        The first four go from the quickest to the exact, and "auto" takes the first of them that is accurate. By
        default Laplace stands if its check is good, and otherwise the fit goes on as "auto" does.
    formula : str, optional
        Such as ``"y ~ a * b + spline(x) + (1|g)"``. An array's columns are ``x0``, ``x1``, and so on.
    subset : str, optional
        Such as ``'age >= 18 & site != "pilot"'``. Only the rows where it is true are learned from. All are predicted.
    family : {"auto", "binomial", "ordinal", "multinomial"}, default "auto"
        "auto" is binomial for two classes, and multinomial for more.
    link : {"logit", "probit", "cloglog"}, default "logit"
    order : list, optional
        An ordinal outcome's grades, from the lowest. Words need it, and so do the codes 0, 1, 2 and so on, unless y is
        an ordered categorical.
    strata : str, optional
        The column of X that names each row's matched set, for conditional logistic regression.
    reference : dict, optional
        The reference level of a column, or under y's name the reference class of a multinomial outcome.
    missing : {"error", "drop", "impute"}, default "error"
        What becomes of a row with NaN in a column that the model uses.
    new_levels : {"prior", "error"}, default "prior"
        A level that the first fit did not see gets its effect from the prior, or is an error.
    bad_rows : {"error", "note"}, default "error"
        With "note", a row that cannot be predicted gets NaN and a remark, and the others are scored.
    seed : int, default 1
        For sampling, and for the draws behind effects and risks.
    threads : int, optional
        One for each core by default. Results do not depend on it.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        Sorted. The second of two is the event.
    coef_ : array of shape (1, n_coefficients), or (n_classes, n_coefficients) if multinomial
        Posterior means, per unit or against the reference level. Main effects are in the order of X's columns, and
        interactions follow. Those of a constant column and of the reference class are 0.
    coef_names_ : array of shape (n_coefficients,)
    feature_importances_ : array of shape (n_features_in_,)
        For feature selection: the range of each column's main effects and 0, summed over the rows of ``coef_``.
    intercept_ : array of shape (1,), or (n_classes,) if multinomial
        0 in an ordinal or a matched model.
    grades_, thresholds_ : arrays of shape (n_grades,) and (n_grades - 1,), or None
        Of an ordinal model, in which P(y <= grades_[k]) = F(thresholds_[k] - x @ coef_[0]).
    covariance_ : square array
        The posterior covariance of the intercept or the thresholds and then ``coef_``, for each of its rows in turn.
    groups_ : DataFrame or None
        The sds and correlations of the group terms.
    family_, method_ : str
        Those that the fit used.
    log_evidence_, log_bayes_factor_ : float or None
        ln p(y | X) over all batches, and its gain over a model without predictors; None under a flat prior.
    check_ : Bunch or None
        The accuracy of the Laplace approximation: ``verdict``, ``shift``, ``sd_error`` and ``evidence_error``.
    loo_, loo_groups_ : Bunch or None
        Leave-one-out scores such as ``elpd`` and ``auc``, for a new row and for a new group.
    sampling_ : Bunch or None
        The sampler's diagnostics.
    notes_ : list of str
        What the last fit also gave as ``Note`` warnings.
    n_features_in_ : int
    feature_names_in_ : array of shape (n_features_in_,)
        Only if X had names.
    """

    def __init__(
        self,
        *,
        prior: str | list[str] | None = None,
        prior_scale: float | Literal["learn"] | None = None,
        method: Literal["laplace", "corrected", "ep", "sample", "auto"] | None = None,
        formula: str | None = None,
        subset: str | None = None,
        family: Literal["auto", "binomial", "ordinal", "multinomial"] = "auto",
        link: Literal["logit", "probit", "cloglog"] = "logit",
        order: Sequence[Any] | None = None,
        strata: str | None = None,
        reference: Mapping[str, Any] | None = None,
        missing: Literal["error", "drop", "impute"] = "error",
        new_levels: Literal["prior", "error"] = "prior",
        bad_rows: Literal["error", "note"] = "error",
        seed: int = 1,
        threads: int | None = None,
    ) -> None:
        self.prior = prior
        self.prior_scale = prior_scale
        self.method = method
        self.formula = formula
        self.subset = subset
        self.family = family
        self.link = link
        self.order = order
        self.strata = strata
        self.reference = reference
        self.missing = missing
        self.new_levels = new_levels
        self.bad_rows = bad_rows
        self.seed = seed
        self.threads = threads

    def fit(self, X: Rows, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fits afresh. A weight is a frequency: 2 is the row given twice."""
        with errors_as(ValueError):
            self._train(X, y, None, sample_weight)
        tell(self.notes_)
        return self

    def partial_fit(
        self, X: Rows, y: ArrayLike, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Takes the posterior so far as the prior of these rows. New levels join the model.

        The first batch fixes the prior, the terms and their scales. It needs ``classes`` if it lacks one of two, and
        must hold every class if there are more.
        """
        with errors_as(ValueError):
            if self.__sklearn_is_fitted__():
                self._update(X, y, classes, sample_weight)
            else:
                self._train(X, y, classes, sample_weight)
        tell(self.notes_)
        return self

    def predict_proba(self, X: Rows, *, population: bool = False) -> Floats:
        """Each class's probability, averaged over the posterior, in shape (n_samples, n_classes).

        With ``population``, every row is taken to be of a new group.
        """
        return self._score(X, population=bool(population)).probabilities()

    def predict_interval(self, X: Rows, level: float = 0.95, *, population: bool = False) -> Floats:
        """The central credible interval of the probability of ``classes_[1]``, in shape (n_samples, 2).

        An ordinal or multinomial model gives one for each class, in shape (n_samples, n_classes, 2).
        """
        return self._score(X, level=checked_level(level), population=bool(population)).intervals()

    def predict(self, X: Rows, *, population: bool = False) -> NDArray[Any]:
        """The most probable class."""
        p = self._score(X, population=bool(population)).probabilities()
        if (lacking := np.isnan(p[:, 0])).any():
            raise ValueError(f"X, row {lacking.argmax()} has no prediction, so no class. predict_proba gives NaN.")
        classes: NDArray[Any] = self.classes_.take(p.argmax(axis=1))
        return classes

    def score(self, X: Rows, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of rows whose most probable class is the true one."""
        check_is_fitted(self)
        if not isinstance(self.classes_[0], pd.Interval):
            return float(super().score(X, y, sample_weight))
        # scikit-learn's metrics refuse intervals.
        is_right = self.predict(X) == np.asarray(y, dtype=object).ravel()
        weights = None if sample_weight is None else checked_weights(sample_weight, len(is_right))
        return float(np.average(is_right, weights=weights))

    def predict_draws(self, X: Rows, n_draws: int, *, seed: int | None = None, population: bool = False) -> Floats:
        """The probability of ``classes_[1]`` under draws that all rows share, in shape (n_samples, n_draws)."""
        count, seed = checked_draws(n_draws), checked_seed(self.seed if seed is None else seed)
        return self._score(X, draws=count, seed=seed, population=bool(population)).draws(count)

    def remarks(self, X: Rows, *, population: bool = False) -> pd.DataFrame:
        """What the program's ``note`` column says, with a line for each remark. No row is an error here."""
        lenient = {"refuses_missing": False, "refuses_new_levels": False, "notes_bad_rows": True}
        return self._score(X, lists_remarks=True, population=bool(population), **lenient).remarks()

    def summary(self, level: float = 0.95, *, log_odds: bool = False) -> Summary:
        """The odds ratios, or the weights themselves, with the evidence and the checks of the last fit."""
        threads = self._settings().threads
        text, reported, _ = self._model.describe(checked_level(level), bool(log_odds), threads)
        return Summary(text.rstrip(), [Coefficient(*reported[j][-1]) for j in self._arrangement.order])

    def draws(self, n_draws: int = 4000, *, seed: int | None = None) -> pd.DataFrame:
        """Joint posterior draws, with a column for each of ``summary().coefficients``."""
        settings = self._settings()
        count, seed = checked_draws(n_draws), checked_seed(settings.seed if seed is None else seed)
        with errors_as(ValueError):
            names, values = self._model.draws(count, seed)
        return pd.DataFrame(np.asarray(values).reshape(count, -1), columns=names).iloc[:, self._arrangement.order]

    def group_effects(self, group: str, level: float = 0.95) -> pd.DataFrame:
        """A row for each level and effect of a group term, which is named as ``"g"`` or as ``"(1|g)"``."""
        threads = self._settings().threads
        require(isinstance(group, str), "group", group, "the name of a group term, such as 'school'")
        with errors_as(ValueError):
            levels, rows, effects, figures = self._model.levels(group, checked_level(level), threads)
        return _questions.levels_frame(levels, rows, effects, np.asarray(figures))

    def effects(
        self,
        X: Rows,
        columns: str | Sequence[str] | Mapping[str, Any] | None = None,
        *,
        at: Mapping[str, Any] | None = None,
        by: str | Sequence[str] | None = None,
        scale: Literal["difference", "ratio", "odds-ratio"] = "difference",
        above: float | None = None,
        sample_weight: ArrayLike | None = None,
        population: bool = False,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """The change in probability when a column moves, averaged over the rows of X.

        ``columns`` names those that move, or maps each to a step, a level or a pair (from, to). The other arguments
        are as in ``risks``. With ``by``, the last rows compare each subgroup's effect with that of the first.
        """
        require_choice("scale", scale, _questions.SCALES)
        with errors_as(ValueError):
            rows, question = self._question(X, at, by, above, sample_weight, population, level)
            answer = self._model.effects(rows, replace(question, moves=_questions.typed_moves(columns), scale=scale))
        return _questions.answer_frame(answer, ["effects", "differences"], _questions.EFFECT_FIELDS)

    def risks(
        self,
        X: Rows,
        *,
        at: Mapping[str, Any] | None = None,
        by: str | Sequence[str] | None = None,
        above: float | None = None,
        sample_weight: ArrayLike | None = None,
        population: bool = False,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """The probability averaged over the rows of X, with its credible interval.

        ``at`` sets columns in every row, to each of their values in turn. ``by`` divides the rows into subgroups, as
        in ``"sex"`` or ``"bins(age, 40, 60)"``. ``above`` adds the probability that the result exceeds that number.
        """
        with errors_as(ValueError):
            asked = self._question(X, at, by, above, sample_weight, population, level)
            answer = self._model.risks(*asked)
        return _questions.answer_frame(answer, ["risks"], [])

    def bayes_factors(
        self, X: Rows, y: ArrayLike, sample_weight: ArrayLike | None = None, *, refit: bool = False
    ) -> pd.DataFrame:
        """Each term's log Bayes factor, from fits without it. X and y must be the rows that the model learned from.

        Where those fits would take long, the factors come from the fitted Gaussian, unless ``refit`` is true.
        """
        settings = self._settings()
        with errors_as(ValueError):
            rows = self._training_rows(X, y, sample_weight)
            answer = self._model.test_terms(rows, bool(refit), settings.seed, settings.threads)
        return _questions.answer_frame(answer, ["terms"], _questions.TERM_FIELDS)

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Writes the program's model file. Only with ``force`` does it replace a file that is not a model."""
        self._settings()
        record = record_of({name: getattr(self, name) for name in _PARAMETERS}, self._inputs)
        with errors_as(OSError):
            self._model.save(os.fsencode(Path(path).absolute()), bool(force), record)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Opens a model file from ``save`` or from the program, with the parameters that would fit it again."""
        Path(path).stat()  # for Python's own FileNotFoundError
        with errors_as(ValueError):
            model = _core.load(os.fsencode(Path(path).absolute()))
        parameters, inputs, notes = recall(model.facts())
        if unknown := sorted(parameters.keys() - _PARAMETERS):
            raise ValueError(f"{path} has the parameters {unknown}, which this bayeslogit does not know. Upgrade it.")
        loaded = cls(**parameters)
        loaded._adopt(model, inputs, notes, settings_of(loaded).threads)
        tell(notes)
        return loaded

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = is_multiclass(self)
        tags.input_tags.allow_nan = self.missing != "error"
        return tags

    def _settings(self) -> Settings:
        check_is_fitted(self)
        return settings_of(self)

    def _train(self, X: Any, y: Any, classes: Any, sample_weight: Any) -> None:
        settings = settings_of(self)
        columns = Columns(X)
        names = columns.names
        outcome, classes = put_first_outcomes(columns, y, classes, sample_weight, settings)
        cells = [_core.as_cell(name) for name in columns.names]
        columns.comparisons = _core.comparisons(settings.formula, settings.subset, cells)
        model, notes = _core.train(columns, settings, outcome)
        self._adopt(model, Inputs(names, columns.is_named, True, classes, outcome.labels), notes, settings.threads)

    def _update(self, X: Any, y: Any, classes: Any, sample_weight: Any) -> None:
        if classes is not None and set(np.asarray(classes).tolist()) != set(self.classes_.tolist()):
            raise ValueError(f"classes is {classes!r}, but the model's are {self.classes_.tolist()}.")
        settings = self._settings()
        columns, weights = self._inputs.match_labelled(X, y, sample_weight, self._facts)
        model, notes = self._model.update(columns, settings, weights)
        self._adopt(model, self._inputs, notes, settings.threads)

    def _score(self, X: Any, **wanted: Any) -> Predictions:
        settings = self._settings()
        notes_rows = settings.notes_bad_rows
        usual = Request(
            threads=settings.threads,
            refuses_missing=settings.missing == "error" and not notes_rows,
            refuses_new_levels=settings.refuses_new_levels,
            notes_bad_rows=notes_rows,
        )
        request = replace(usual, **wanted)
        with errors_as(ValueError):
            columns = self._inputs.match(X, self._facts)
            columns.allows_text = request.notes_bad_rows
            scored = self._model.predict(columns, request)
        if not request.lists_remarks:
            tell(scored["notes"])
        return Predictions(scored, self._facts, self._inputs.labels)

    def _question(
        self, X: Any, at: Any, by: Any, above: float | None, sample_weight: Any, population: bool, level: float
    ) -> tuple[Columns, _questions.Question]:
        settings = self._settings()
        columns = self._inputs.match(X, self._facts)
        divisions = _questions.typed_divisions(by, columns.names)
        for name, cuts in _questions.comparisons_in(divisions, columns.names).items():
            columns.comparisons = {**columns.comparisons, name: [*columns.comparisons.get(name, []), *cuts]}
        return columns, _questions.Question(
            at=_questions.typed_settings(at),
            by=divisions,
            above=_questions.checked_margin(above),
            weights=put_weights(columns, sample_weight),
            population=bool(population),
            level=checked_level(level),
            seed=settings.seed,
            threads=settings.threads,
        )

    def _training_rows(self, X: Any, y: Any, sample_weight: Any) -> Columns:
        if sample_weight is not None and self._facts["weights"] is None:
            raise ValueError("The model was fitted without sample_weight, so its training rows have none.")
        return self._inputs.match_labelled(X, y, sample_weight, self._facts)[0]


_PARAMETERS = BayesianLogisticRegression().get_params().keys()


def compare_models(
    models: Mapping[str, BayesianLogisticRegression], X: Rows, y: ArrayLike, sample_weight: ArrayLike | None = None
) -> pd.DataFrame:
    """Ranks fitted models by their evidence, the best first. X and y must be the rows that all of them learned from.

    ``attrs["conclusion"]`` of the result says in words what follows.
    """
    is_sound = isinstance(models, Mapping) and all(isinstance(m, BayesianLogisticRegression) for m in models.values())
    require(is_sound and len(models) > 1, "models", models, "a dict of two or more fitted models, by name")
    refits, notes = [], list[str]()
    with errors_as(ValueError):
        for name, model in models.items():
            settings = model._settings()
            rows = model._training_rows(X, y, sample_weight)
            refits.append(model._model.refit(str(name), rows, settings.seed, settings.threads, notes))
        text, conclusions = _core.compare(refits)
    table = _questions.answer_frame((text, notes), ["models"], [])
    table.attrs["conclusion"] = " ".join(conclusions)
    return table
