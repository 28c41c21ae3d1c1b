"""The estimator's parameters as the library's options. The library checks all that it can tell from their text."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from . import _core

TRAINING_KEYWORDS = _core.keywords("train")
_FAMILIES = ("auto", "binomial", "ordinal", "multinomial")
_NEVER_NONE = ("link", "missing", "seed")


def require(holds: bool, name: str, value: object, wanted: str) -> None:
    if not holds:
        raise ValueError(f"{name} must be {wanted}, not {value!r}.")


def is_list(value: Any) -> bool:
    of_pandas = pd.Index | pd.Series | pd.api.extensions.ExtensionArray
    return isinstance(value, list | tuple | range | np.ndarray | of_pandas)


def _is_level(value: Any) -> bool:
    return bool(np.isscalar(value)) or isinstance(value, pd.Interval)


def checked_draws(n_draws: int) -> int:
    is_whole = isinstance(n_draws, Integral) and not isinstance(n_draws, bool)
    require(is_whole and 1 <= n_draws <= 100_000, "n_draws", n_draws, "a whole number from 1 to 100,000")
    return int(n_draws)


def is_multiclass(estimator: Any) -> bool:
    """Whether its parameters allow more than two classes."""
    if estimator.family == "binomial" or estimator.method == "ep" or estimator.strata is not None:
        return False
    return bool(estimator.link == "logit" or estimator.family == "ordinal")


def listed_grades(estimator: Any) -> list[Any] | None:
    if (order := estimator.order) is None:
        return None
    require(is_list(order) and all(map(_is_level, order)), "order", order, "a list such as ['low', 'high']")
    require(estimator.family == "ordinal", "family", estimator.family, "'ordinal' when order is given")
    return [grade.item() if isinstance(grade, np.generic) else grade for grade in order]


def _references(reference: Any) -> list[str] | None:
    given = {} if reference is None else reference
    is_sound = isinstance(given, Mapping) and all(isinstance(k, str) and _is_level(v) for k, v in given.items())
    require(is_sound, "reference", reference, "a dict from columns to levels, such as {'race': 'white'}")
    return [f"{column}={level}" for column, level in given.items()] or None


def training_options(estimator: Any) -> dict[str, Any]:
    """All but those that depend on y."""
    family = estimator.family
    is_known = isinstance(family, str) and family in _FAMILIES
    require(is_known, "family", family, "'auto', 'binomial', 'ordinal' or 'multinomial'")
    listed_grades(estimator)
    for name in ("formula", "subset"):
        require(isinstance(getattr(estimator, name), str | None), name, getattr(estimator, name), "text")
    options = {name: getattr(estimator, name) for name in TRAINING_KEYWORDS if name not in ("family", "order")}
    options |= {name: str(options[name]) for name in _NEVER_NONE}
    return options | {"ref": _references(estimator.reference), "threads": estimator.threads}


def scoring_options(estimator: Any) -> dict[str, Any]:
    refuses_missing = estimator.missing == "error" and estimator.bad_rows != "note"
    return {
        "new_levels": str(estimator.new_levels),
        "bad_rows": str(estimator.bad_rows),
        "missing": "error" if refuses_missing else None,
    }
