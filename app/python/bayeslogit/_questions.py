"""Questions in the words that the library parses, and its answers as data frames."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _core
from ._messages import tell
from ._series import as_pandas
from ._settings import is_list, is_within, require

SCALES = ("difference", "ratio", "odds-ratio")
EFFECT_FIELDS = ["name", "column", "step", "from", "to", "mean", "lower", "upper", "p_positive", "median"]
TERM_FIELDS = ["term", "log_bf", "log_bf_half", "log_bf_double", "label", "loo_gain", "loo_gain_se"]
SPREAD_FIELDS = ["name", "levels", "mean", "sd", "lower", "upper", "icc"]
_FIGURES = {
    "step",
    "icc",
    "log_bf",
    "log_bf_half",
    "log_bf_double",
    "loo_gain",
    "loo_gain_se",
    "mean",
    "median",
    "lower",
    "upper",
}


@dataclass(frozen=True)
class Question:
    """In the form that the extension reads."""

    at: list[str]
    by: list[str]
    above: float | None
    weights: str | None
    population: bool
    level: float
    seed: int
    threads: int
    moves: Sequence[str] = ()
    scale: str = "difference"


def _value(value: Any) -> str:
    return str(value) if isinstance(value, Real) else f"`{value}`"


def _texts(name: str, given: Any) -> list[str]:
    texts = [] if given is None else list(given) if is_list(given) else [given]
    require(all(isinstance(text, str) for text in texts), name, given, "a column's name, or a list of names")
    return texts


def typed_moves(columns: Any) -> list[str]:
    if not isinstance(columns, Mapping):
        return _texts("columns", columns)
    moves = []
    for column, move in columns.items():
        if is_list(move):
            require(len(move) == 2, f"the move of {column!r}", move, "a step, a level or a pair (from, to)")
            moves.append(f"`{column}`={_value(move[0])}..{_value(move[1])}")
        else:
            moves.append(f"`{column}`" if move is None else f"`{column}`={_value(move)}")
    return moves


def typed_settings(at: Any) -> list[str]:
    require(isinstance(at, Mapping | None), "at", at, "a dict from columns to values, such as {'age': [30, 60]}")
    given = {column: as_pandas(values) for column, values in (at or {}).items()}
    return [
        f"`{column}`={','.join(map(_value, values if is_list(values) else [values]))}"
        for column, values in given.items()
    ]


def typed_divisions(by: Any, names: list[str]) -> list[str]:
    return [f"`{text}`" if text in names else text for text in _texts("by", by)]


def comparisons_in(divisions: list[str], names: list[str]) -> dict[str, list[float]]:
    """The columns that ``by`` cuts into bins, each with its cuts."""
    found: dict[str, list[float]] = {}
    for text in divisions:
        for column, cuts in re.findall(r"bins\s*\(\s*(`[^`]*`|[^,]+),([^)]*)\)", text):
            typed = _core.as_cell(column.strip("` ")).casefold()
            numbers = [number for cut in cuts.split(",") if (number := _core.as_number(cut.strip())) is not None]
            found |= {name: numbers for name in map(_core.as_cell, names) if name.casefold() == typed}
    return found


def checked_margin(above: float | None) -> float | None:
    require(above is None or is_within(above, Real, -np.inf, np.inf), "above", above, "a number")
    return None if above is None else float(above)


def frame_of(records: list[dict[str, Any]], fields: list[str]) -> pd.DataFrame:
    """The last record has every field. ``fields`` are for a table without any."""
    frame = pd.DataFrame(records, columns=list(records[-1]) if records else fields)
    return frame.astype(dict.fromkeys(_FIGURES.intersection(frame.columns), float))  # JSON's null is NaN


def answer_frame(answer: tuple[str, list[str]], lists: list[str], fields: list[str]) -> pd.DataFrame:
    """The lists of an answer's JSON, one below the other. Its notes become warnings."""
    tell(answer[1])
    parsed = json.loads(answer[0])
    return frame_of([record for name in lists for record in parsed.get(name, [])], fields)


def levels_frame(levels: list[str], rows: list[int], effects: list[str], figures: NDArray[np.float64]) -> pd.DataFrame:
    labels = {
        "level": np.repeat(np.array(levels, dtype=object), len(effects)),
        "effect": [name or "(Intercept)" for name in effects] * len(levels),
        "rows": np.repeat(rows, len(effects)),
    }
    return pd.DataFrame(labels | dict(zip(("mean", "sd", "lower", "upper"), figures.reshape(-1, 4).T, strict=True)))
