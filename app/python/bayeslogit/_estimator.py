import copy
import inspect
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from . import _core, _questions
from ._columns import Columns
from ._door import Answer, answer_of, columns_of, frame_of, run, typed_options
from ._facts import facts_of
from ._fitted import FittedState, Floats
from ._inputs import Inputs
from ._messages import errors_as, tell
from ._model_file import recall, record_of
from ._outcomes import checked_weights, put_first_outcomes, put_weights
from ._predictions import Predictions
from ._settings import TRAINING_KEYWORDS, checked_draws, is_multiclass, require, scoring_options, training_options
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
    missing : {"error", "drop", "impute", "multiple"}, default "error"
        What becomes of a row with NaN in a column that the model uses. "impute" takes the mean, which suits prediction
        and biases coefficients. "multiple" pools many imputations.
    new_levels : {"prior", "error"}, default "prior"
        A level that the first fit did not see gets its effect from the prior, or is an error.
    bad_rows : {"error", "note"}, default "error"
        With "note", a row that cannot be predicted gets NaN and a remark, and the others are scored.
    seed : int, default 1
        For sampling, and for the draws behind effects and risks.
    threads : int, optional
        One for each core by default. Results do not depend on it.
    **options
        Each further option of the program's ``train`` is a parameter too, with _ for -. They are listed at the end.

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
        missing: Literal["error", "drop", "impute", "multiple"] = "error",
        new_levels: Literal["prior", "error"] = "prior",
        bad_rows: Literal["error", "note"] = "error",
        seed: int = 1,
        threads: int | None = None,
        **options: Any,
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
        for name in _FURTHER:
            setattr(self, name, options.pop(name, None))
        if options:
            raise TypeError(f"BayesianLogisticRegression() got an unexpected keyword argument {next(iter(options))!r}")

    def fit(self, X: Rows, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fits afresh. A weight is a frequency: 2 is the row given twice. A survey's go in ``sampling_weights``."""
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
        return self._score(X, level=level, population=bool(population)).intervals()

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
        """The probability of ``classes_[1]`` under draws that all rows share, in shape (n_samples, n_draws).

        For grades and classes the shape is (n_samples, n_draws, n_classes).
        """
        seed = self.seed if seed is None else seed
        return self._score(X, draws=checked_draws(n_draws), seed=seed, population=bool(population)).draws()

    def remarks(self, X: Rows, *, population: bool = False) -> pd.DataFrame:
        """What the program's ``note`` column says, with a line for each remark. No row is an error here."""
        lenient = {"missing": None, "new_levels": "prior", "bad_rows": "note"}
        return self._score(X, warns=False, population=bool(population), **lenient).remarks()

    def summary(self, level: float = 0.95, *, log_odds: bool = False) -> Summary:
        """The odds ratios, or the weights themselves, with the evidence and the checks of the last fit."""
        reply = self._run("summary", {"level": level, "log_odds": bool(log_odds), "all": True})
        columns = columns_of(reply["entries"]["coefficients"])
        rows = list(zip(columns["name"], *(columns[name].tolist() for name in Coefficient._fields[1:]), strict=True))
        return Summary(reply["text"].rstrip(), [Coefficient(*rows[j]) for j in self._arrangement.order])

    def draws(self, n_draws: int = 4000, *, seed: int | None = None) -> pd.DataFrame:
        """Joint posterior draws, with a column for each of ``summary().coefficients``."""
        reply = self._run("summary", {"draws": checked_draws(n_draws), "seed": self.seed if seed is None else seed})
        draws = frame_of(reply["table"])
        fixed = self._arrangement.order
        return draws.iloc[:, fixed + list(range(len(fixed), draws.shape[1]))]

    def group_effects(self, group: str, level: float = 0.95) -> pd.DataFrame:
        """A row for each level and effect of a group term, which is named as ``"g"`` or as ``"(1|g)"``."""
        require(isinstance(group, str), "group", group, "the name of a group term, such as 'school'")
        return _questions.levels_frame(columns_of(self._run("summary", {"levels": group, "level": level})["table"]))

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
        **options: Any,
    ) -> pd.DataFrame:
        """The change in probability when a column moves, averaged over the rows of X.

        ``columns`` names those that move, or maps each to a step, a level or a pair (from, to). The other arguments
        are as in ``risks``. With ``by``, the last rows compare each subgroup's effect with that of the first.
        """
        options |= {"scale": scale, "above": above, "population": bool(population), "level": level}
        return self._average("effects", X, at, by, sample_weight, options, _questions.typed_moves(columns))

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
        **options: Any,
    ) -> pd.DataFrame:
        """The probability averaged over the rows of X, with its credible interval.

        ``at`` sets columns in every row, to each of their values in turn. ``by`` divides the rows into subgroups, as
        in ``"sex"`` or ``"bins(age, 40, 60)"``. ``above`` adds the probability that the result exceeds that number.
        Any other option of the program's command goes by its name.
        """
        options |= {"above": above, "population": bool(population), "level": level}
        return self._average("risks", X, at, by, sample_weight, options)

    def bayes_factors(
        self, X: Rows, y: ArrayLike, sample_weight: ArrayLike | None = None, *, refit: bool = False
    ) -> pd.DataFrame:
        """Each term's log Bayes factor, from fits without it. X and y must be the rows that the model learned from.

        Where those fits would take long, the factors come from the fitted Gaussian, unless ``refit`` is true.
        """
        terms: pd.DataFrame = self.ask("evidence", X=X, y=y, sample_weight=sample_weight, refit=bool(refit)).terms
        return terms

    def search(self, X: Rows, y: ArrayLike, sample_weight: ArrayLike | None = None, **options: Any) -> Answer:
        """Compares every subset of the terms. X and y must be the rows that the model learned from.

        The answer has the frames ``inclusion`` and ``models``. With ``average=True``, its ``model`` is their average.
        """
        return self.ask("evidence", X=X, y=y, sample_weight=sample_weight, search=True, **options)

    def evaluate(self, X: Rows, y: ArrayLike, sample_weight: ArrayLike | None = None, **options: Any) -> Answer:
        """How well the probabilities match labelled rows: the log loss, the AUC, the calibration and more."""
        usual = {"new_levels": self.new_levels, "missing": "error" if self.missing == "error" else None}
        return self.ask("evaluate", X=X, y=y, sample_weight=sample_weight, **(usual | options))

    def report(
        self,
        X: Rows,
        y: ArrayLike,
        path: str | os.PathLike[str] | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        **options: Any,
    ) -> Answer:
        """The program's HTML report, as the answer's ``html`` and at any ``path``. It needs the training rows."""
        output = None if path is None else Path(path).absolute()
        return self.ask("report", X=X, y=y, sample_weight=sample_weight, output=output, **options)

    def ask(
        self,
        command: str,
        *operands: str,
        X: Rows = None,
        y: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        **options: Any,
    ) -> Answer:
        """Runs any of the program's commands on this model, with its options by name, as in ``threshold=0.3``.

        ``operands`` are the words that the command takes beside its flags. A command that reads the training rows again
        needs them as X and y. The estimator does not change, and no file is written unless an option names one.
        """
        check_is_fitted(self)
        rows = None
        with errors_as(ValueError):
            if y is not None:
                rows = self._labelled_rows(X, y, sample_weight)
            elif X is not None:
                rows = self._inputs.match(X, self._facts)
        keywords = _core.keywords(command)
        usual: dict[str, Any] = {"seed": self.seed} if "seed" in keywords else {}
        if "over" in keywords and rows is not None and y is None:
            usual |= self._over(rows, sample_weight)
        reply = self._run(command, usual | options, rows, operands)
        tell(reply["notes"])
        made = None
        if reply["model"] is not None:
            made = copy.copy(self)
            made._adopt(reply["model"], self._inputs, reply["notes"])
        return answer_of(reply, made)

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Writes the program's model file. Only with ``force`` does it replace a file that is not a model."""
        check_is_fitted(self)
        training_options(self)
        record = record_of({name: getattr(self, name) for name in _PARAMETERS}, self._inputs)
        with errors_as(OSError):
            self._model.save(os.fsencode(Path(path).absolute()), bool(force), record)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Opens a model file from ``save`` or from the program, with the parameters that would fit it again."""
        Path(path).stat()  # for Python's own FileNotFoundError
        with errors_as(ValueError):
            model = _core.load(os.fsencode(Path(path).absolute()))
        parameters, inputs, notes = recall(facts_of(model))
        if unknown := sorted(parameters.keys() - _PARAMETERS):
            raise ValueError(f"{path} has the parameters {unknown}, which this bayeslogit does not know. Upgrade it.")
        loaded = cls(**parameters)
        loaded._adopt(model, inputs, notes)
        tell(notes)
        return loaded

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = is_multiclass(self)
        tags.input_tags.allow_nan = self.missing != "error"
        return tags

    def _train(self, X: Any, y: Any, classes: Any, sample_weight: Any) -> None:
        options = training_options(self)
        _core.check("train", typed_options(options))
        _core.check("predict", typed_options(scoring_options(self)))
        columns = Columns(X)
        names = columns.names
        of_outcome, classes, labels = put_first_outcomes(columns, y, classes, sample_weight, self)
        cells = [_core.as_cell(name) for name in columns.names]
        columns.comparisons, takes_all = _core.comparisons(self.formula, self.subset, cells)
        if takes_all:  # dates can be no predictors, so those that the subset uses are there for it alone
            options["ignore"] = columns.compared_dates or None
        fit = run(
            "train", options | of_outcome | {"log_odds": True, "allow_fractions": sample_weight is not None}, columns
        )
        assert fit["model"] is not None
        self._adopt(fit["model"], Inputs(names, columns.is_named, True, classes, labels), fit["notes"], fit)

    def _update(self, X: Any, y: Any, classes: Any, sample_weight: Any) -> None:
        if classes is not None and set(np.asarray(classes).tolist()) != set(self.classes_.tolist()):
            raise ValueError(f"classes is {classes!r}, but the model's are {self.classes_.tolist()}.")
        columns, weights = self._inputs.match_labelled(X, y, sample_weight, self._facts)
        options = {
            "allow_repeat": True,
            "allow_fractions": sample_weight is not None,
            "method": self.method,
            "weights": weights,
            "new_levels": self.new_levels,
            "missing": "error" if self.missing == "error" and not self._facts["imputes"] else None,
            "log_odds": True,
        }
        fit = self._run("update", options, columns)
        assert fit["model"] is not None
        self._adopt(fit["model"], self._inputs, fit["notes"], fit)

    def _score(self, X: Any, warns: bool = True, **wanted: Any) -> Predictions:
        check_is_fitted(self)
        options = scoring_options(self) | wanted
        with errors_as(ValueError):
            columns = self._inputs.match(X, self._facts)
        columns.allows_text = options["bad_rows"] == "note"
        reply = self._run("predict", options, columns)
        if warns:
            tell(reply["notes"])
        return Predictions(reply, self._facts, self._inputs.labels)

    def _average(
        self, command: str, X: Any, at: Any, by: Any, weights: Any, options: dict[str, Any], moves: Sequence[str] = ()
    ) -> pd.DataFrame:
        check_is_fitted(self)
        with errors_as(ValueError):
            columns = self._inputs.match(X, self._facts)
        divisions = _questions.typed_divisions(by, columns.names)
        for name, cuts in _questions.comparisons_in(divisions, columns.names).items():
            columns.comparisons = {**columns.comparisons, name: [*columns.comparisons.get(name, []), *cuts]}
        asked = {"at": _questions.typed_settings(at), "by": divisions, "seed": self.seed}
        reply = self._run(command, asked | self._over(columns, weights) | options, columns, moves)
        tell(reply["notes"])
        return frame_of(reply["table"])

    def _over(self, rows: Columns, sample_weight: Any) -> dict[str, Any]:
        """The options that average over these rows. Unless others are given, a survey's own weights count."""
        own = next(iter(self._facts["options"].get("sampling-weights", [])), None)
        has_own = own is not None and rows.position_of(own) is not None
        return {"over": "-", "weights": put_weights(rows, sample_weight) or (own if has_own else None)}

    def _labelled_rows(self, X: Any, y: Any, sample_weight: Any) -> Columns:
        check_is_fitted(self)
        if sample_weight is not None and self._facts["weights"] is None:
            raise ValueError("The model was fitted without sample_weight, so its rows can have none.")
        return self._inputs.match_labelled(X, y, sample_weight, self._facts)[0]


def _offer_further_options() -> list[str]:
    """scikit-learn takes the parameters from the signature, so the library's other options are written into it."""
    estimator: Any = BayesianLogisticRegression
    *named, _ = inspect.signature(estimator.__init__).parameters.values()
    further = [name for name in TRAINING_KEYWORDS if name not in {parameter.name for parameter in named}]
    added = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in further]
    estimator.__init__.__signature__ = inspect.Signature(named + added)
    listed = "".join(
        f"    {name} : {kind}, optional\n        {words}\n"
        for name in further
        for kind, words in [TRAINING_KEYWORDS[name]]
    )
    estimator.__doc__ = f"{estimator.__doc__}\n    Other Parameters\n    ----------------\n{listed}"
    return further


_FURTHER = _offer_further_options()
_PARAMETERS = BayesianLogisticRegression().get_params().keys()


def compare_models(
    models: Mapping[str, BayesianLogisticRegression], X: Rows, y: ArrayLike, sample_weight: ArrayLike | None = None
) -> pd.DataFrame:
    """Ranks fitted models by their evidence, the best first. X and y must be the rows that all of them learned from.

    ``attrs["conclusion"]`` of the result says in words what follows.
    """
    is_sound = isinstance(models, Mapping) and all(isinstance(m, BayesianLogisticRegression) for m in models.values())
    require(is_sound and len(models) > 1, "models", models, "a dict of two or more fitted models, by name")
    with errors_as(ValueError):
        named = [(str(name), m._labelled_rows(X, y, sample_weight), m) for name, m in models.items()]
    options = {"seed": named[0][2].seed, "threads": named[0][2].threads}
    reply = run("evidence", options, None, [(name, m._model, rows) for name, rows, m in named])
    tell(reply["notes"])
    table = frame_of(reply["table"])
    table.attrs["conclusion"] = reply["entries"]["conclusion"]
    return table
