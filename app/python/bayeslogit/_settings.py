"""The estimator's parameters, checked and in the form that the extension reads."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

CHOICES: dict[str, tuple[str | None, ...]] = {
    "family": ("auto", "binomial", "ordinal", "multinomial"),
    "link": ("logit", "probit", "cloglog"),
    "method": ("laplace", "corrected", "ep", "sample", "auto", None),
    "missing": ("error", "drop", "impute"),
    "new_levels": ("prior", "error"),
    "bad_rows": ("error", "note"),
}
_TEXTS = {"formula": "'y ~ a * b'", "subset": "'age >= 18'", "strata": "'pair', which names a column"}


@dataclass(frozen=True)
class Settings:
    priors: list[str]
    prior_scale: float | None  # None: the default
    learns_prior_scale: bool
    method: str | None
    family: str
    link: str
    order: list[Any] | None
    strata: str | None
    references: list[str]  # COLUMN=LEVEL
    formula: str | None
    subset: str | None
    missing: str
    refuses_new_levels: bool
    notes_bad_rows: bool
    seed: int
    threads: int  # 0: one for each core


def require(holds: bool, name: str, value: object, wanted: str) -> None:
    if not holds:
        raise ValueError(f"{name} must be {wanted}, not {value!r}.")


def require_choice(name: str, value: object, choices: tuple[str | None, ...]) -> None:
    wanted = f"{', '.join(map(repr, choices[:-1]))} or {choices[-1]!r}"
    require(isinstance(value, str | None) and value in choices, name, value, wanted)


def is_within(value: Any, kind: type, least: float, greatest: float) -> bool:
    number: Any = value
    return isinstance(value, kind) and not isinstance(value, bool) and least <= number <= greatest


def is_list(value: Any) -> bool:
    of_pandas = pd.Index | pd.Series | pd.api.extensions.ExtensionArray
    return isinstance(value, list | tuple | range | np.ndarray | of_pandas)


def _is_level(value: Any) -> bool:
    return bool(np.isscalar(value)) or isinstance(value, pd.Interval)


def checked_level(level: float) -> float:
    require(is_within(level, Real, 0, 1) and 0 < level < 1, "level", level, "between 0 and 1, such as 0.95")
    return float(level)


def checked_seed(seed: int) -> int:
    require(is_within(seed, Integral, 0, 2**64 - 1), "seed", seed, "a whole number, 0 or more")
    return int(seed)


def checked_draws(n_draws: int) -> int:
    require(is_within(n_draws, Integral, 1, 100_000), "n_draws", n_draws, "a whole number from 1 to 100,000")
    return int(n_draws)


def is_multiclass(parameters: Any) -> bool:
    """Whether an estimator's parameters, or its settings, allow more than two classes."""
    if parameters.family == "binomial" or parameters.method == "ep" or parameters.strata is not None:
        return False
    return bool(parameters.link == "logit" or parameters.family == "ordinal")


def _checked_order(order: Any, family: str) -> list[Any] | None:
    if order is None:
        return None
    require(is_list(order) and all(map(_is_level, order)), "order", order, "a list such as ['low', 'high']")
    require(family == "ordinal", "family", family, "'ordinal' when order is given")
    return [grade.item() if isinstance(grade, np.generic) else grade for grade in order]


def _checked_references(reference: Any) -> list[str]:
    given = {} if reference is None else reference
    is_sound = isinstance(given, Mapping) and all(isinstance(k, str) and _is_level(v) for k, v in given.items())
    require(is_sound, "reference", reference, "a dict from columns to levels, such as {'race': 'white'}")
    return [f"{column}={level}" for column, level in given.items()]


def settings_of(estimator: Any) -> Settings:
    for name, choices in CHOICES.items():
        require_choice(name, getattr(estimator, name), choices)
    for name, example in _TEXTS.items():
        require(
            isinstance(getattr(estimator, name), str | None), name, getattr(estimator, name), f"text such as {example}"
        )
    prior, scale, threads = estimator.prior, estimator.prior_scale, estimator.threads
    priors = [] if prior is None else list(prior) if isinstance(prior, list | tuple) else [prior]
    require(all(isinstance(p, str) for p in priors), "prior", prior, "text such as 'normal(0,1)', or a list of such")
    is_number = is_within(scale, Real, 1e-6, 1e6)
    require(is_number or scale is None or scale == "learn", "prior_scale", scale, "from 1e-6 to 1e6, 'learn' or None")
    require(threads is None or is_within(threads, Integral, 1, 1024), "threads", threads, "from 1 to 1024, or None")
    return Settings(
        priors=priors,
        prior_scale=float(scale) if is_number else None,
        learns_prior_scale=scale == "learn",
        method=estimator.method,
        family=estimator.family,
        link=estimator.link,
        order=_checked_order(estimator.order, estimator.family),
        strata=estimator.strata,
        references=_checked_references(estimator.reference),
        formula=estimator.formula,
        subset=estimator.subset,
        missing=estimator.missing,
        refuses_new_levels=estimator.new_levels == "error",
        notes_bad_rows=estimator.bad_rows == "note",
        seed=checked_seed(estimator.seed),
        threads=int(threads or 0),
    )
