"""Questions in the words that the library parses."""

import re
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from . import _core
from ._series import as_pandas
from ._settings import is_list, require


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


def levels_frame(columns: dict[str, Any]) -> pd.DataFrame:
    """From the library's row for each level, which has four figures for each effect, to a row for each effect."""
    levels, rows = columns.pop("level"), columns.pop("rows")
    effects = [name.removesuffix("mean").removesuffix("_") or "(Intercept)" for name in list(columns)[::4]]
    figures = np.column_stack(list(columns.values())).reshape(-1, 4)
    labels = {
        "level": np.repeat(np.array(levels, dtype=object), len(effects)),
        "effect": effects * len(levels),
        "rows": np.repeat(rows, len(effects)),
    }
    return pd.DataFrame(labels | dict(zip(("mean", "sd", "lower", "upper"), figures.T, strict=True)))
