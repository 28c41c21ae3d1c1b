"""The estimator's parameters, checked and in the form that the extension reads."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any


@dataclass(frozen=True)
class Settings:
    priors: list[str]
    prior_scale: float | None  # None: learn it
    method: str
    formula: str | None
    subset: str | None
    missing: str
    refuses_new_levels: bool
    seed: int
    threads: int  # 0: one for each core


def require(holds: bool, name: str, value: object, wanted: str) -> None:
    if not holds:
        raise ValueError(f"{name} must be {wanted}, not {value!r}.")


def _is_within(value: Any, kind: type, least: float, greatest: float) -> bool:
    number: Any = value
    return isinstance(value, kind) and not isinstance(value, bool) and least <= number <= greatest


def checked_level(level: float) -> float:
    require(_is_within(level, Real, 0, 1) and 0 < level < 1, "level", level, "between 0 and 1, such as 0.95")
    return float(level)


def settings_of(estimator: Any) -> Settings:
    prior, scale, method = estimator.prior, estimator.prior_scale, estimator.method
    formula, missing, seed, threads = estimator.formula, estimator.missing, estimator.seed, estimator.threads
    subset, new_levels = estimator.subset, estimator.new_levels
    priors = [] if prior is None else list(prior) if isinstance(prior, list | tuple) else [prior]
    require(all(isinstance(p, str) for p in priors), "prior", prior, "text such as 'normal(0,1)', or a list of such")
    require(
        scale == "learn" or _is_within(scale, Real, 1e-6, 1e6), "prior_scale", scale, "from 1e-6 to 1e6, or 'learn'"
    )
    require(method in ("laplace", "ep", "sample", "auto"), "method", method, "'laplace', 'ep', 'sample' or 'auto'")
    require(formula is None or isinstance(formula, str), "formula", formula, "text such as 'y ~ a * b'")
    require(subset is None or isinstance(subset, str), "subset", subset, "text such as 'age >= 18'")
    require(new_levels in ("prior", "error"), "new_levels", new_levels, "'prior' or 'error'")
    require(missing in ("error", "drop", "impute"), "missing", missing, "'error', 'drop' or 'impute'")
    require(_is_within(seed, Integral, 0, 2**64 - 1), "seed", seed, "a whole number, 0 or more")
    require(threads is None or _is_within(threads, Integral, 1, 1024), "threads", threads, "from 1 to 1024, or None")
    return Settings(
        priors,
        None if scale == "learn" else float(scale),
        method,
        formula,
        subset,
        missing,
        new_levels == "error",
        int(seed),
        int(threads or 0),
    )
