"""Arrays and frames as named columns of numbers or of levels. A column's dtype says which; its values never do."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import check_array

from . import _core
from ._series import as_frame, has_own_order

_NUMBERS = ("floating", "integer", "mixed-integer-float", "decimal", "empty")
_DATES = ("datetime64", "datetime", "date")


class Levels(NamedTuple):
    codes: NDArray[np.int32]  # -1 is missing
    names: list[str]
    is_ordered: bool = False  # or else the library sorts them


Column = NDArray[np.float64] | Levels


def _levels(codes: Any, names: Any) -> Levels:
    return Levels(np.ascontiguousarray(codes, np.int32), [str(name) for name in names])


def _widened(values: NDArray[Any], compared_with: list[float]) -> NDArray[np.float64]:
    """Short floats as the decimals that they print as. One that pandas would call equal to a number becomes that."""
    distinct, codes = np.unique(values, return_inverse=True)
    wide = distinct.astype(str).astype(np.float64)
    with np.errstate(over="ignore"):
        for number in sorted(compared_with):
            wide[distinct == values.dtype.type(number)] = number
    return wide[codes]


def _short_floats(column: Any) -> NDArray[Any] | None:
    dtype = getattr(column.dtype, "numpy_dtype", column.dtype)
    if dtype.kind != "f" or dtype.itemsize >= 8:
        return None
    values: NDArray[Any] = column.to_numpy(dtype, na_value=np.nan) if isinstance(column, pd.Series) else column
    return values


def _dates_as_text(series: Any) -> Levels:
    codes, distinct = series.factorize()
    return _levels(codes, distinct.astype(str))


def _from_array(values: NDArray[Any], as_levels: bool | None) -> Column:
    if values.dtype.kind == "b" or not as_levels:
        numbers: NDArray[np.float64] = np.require(values, np.float64, "A")
        return _levels(values, (0, 1)) if as_levels else numbers
    distinct, codes = np.unique(values, return_inverse=True)
    return _levels(np.where(np.isnan(values), -1, codes), distinct)


def _truth_names(known: list[str]) -> list[str]:
    """False and True, as the model's training data spelled them."""
    spelled = {level.casefold(): level for level in known}
    return [spelled.get(str(truth).casefold(), spelled.get(str(int(truth)), str(truth))) for truth in (False, True)]


def _as_truths(column: Levels, known: list[str]) -> Levels:
    """Spells 0 and 1 as False and True if the model does."""
    if not known or not {level.casefold() for level in known} <= {"false", "true", "(missing)"}:
        return column
    truths: dict[float | None, str] = dict(zip((0, 1), _truth_names(known), strict=True))
    return column._replace(names=[truths.get(_core.as_number(name), name) for name in column.names])


def _from_series(series: Any, as_levels: bool | None, known: list[str], allows_text: bool) -> Column:
    is_category = isinstance(series.dtype, pd.CategoricalDtype)
    kind = pd.api.types.infer_dtype(series.cat.categories if is_category else series)
    if kind not in _NUMBERS and kind != "boolean" and series.isna().all():
        return _from_array(np.full(len(series), np.nan), as_levels)
    # The library reads these as text: dates that the program was told to read as days, and columns with strays.
    if as_levels is False and kind in _DATES:
        return _dates_as_text(series)
    if allows_text and kind not in _NUMBERS and kind.startswith("mixed"):
        return _levels(*series.factorize())
    if not is_category and kind not in (*_NUMBERS, "boolean", "string"):
        raise TypeError(
            f"X, column {series.name!r}: it holds {kind} values. Convert it to numbers or to a category, or drop it."
        )
    if as_levels is None:
        as_levels = is_category or kind not in _NUMBERS
    if not as_levels and kind in (*_NUMBERS, "boolean"):
        series = series.astype(object) if is_category else series
        return _from_array(series.to_numpy(np.float64, na_value=np.nan), False)
    codes, distinct = (series.cat.codes, series.cat.categories) if is_category else series.factorize()
    if kind == "boolean":
        distinct = [_truth_names(known)[int(truth)] for truth in distinct]
    levels = _levels(codes, np.asarray(distinct) if kind == "floating" else distinct)  # a float32 keeps its spelling
    return levels._replace(is_ordered=has_own_order(series))


def _checked_array(X: Any) -> NDArray[Any]:
    array: NDArray[Any] = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
    if array.dtype.kind in "SU" or (array.dtype == object and any(isinstance(x, str | bytes) for x in array.flat)):
        raise ValueError("X holds strings. Give it as a data frame, whose columns each have a type.")
    if array.dtype.kind in "mM":
        raise TypeError(f"X holds {array.dtype} values. Convert them to numbers.")
    if array.dtype == object:
        array = array.astype(np.float64)
    return np.where(X.mask, np.nan, array) if np.ma.isMaskedArray(X) else array


def array_names(count: int) -> list[str]:
    return [f"x{j}" for j in range(count)]


class Columns:
    """X, and any columns put beside it. Only those that the library asks for are converted."""

    def __init__(self, X: Any) -> None:
        self._frame = as_frame(X)
        labels = self._frame.labels if self._frame else list(getattr(X, "columns", ()))
        self.is_named = any(isinstance(label, str) for label in labels)
        if self.is_named and not all(isinstance(label, str) for label in labels):
            raise TypeError("Only some of X's columns are named by strings. Use X.columns = X.columns.astype(str).")
        self._array = np.empty((0, len(labels))) if self._frame else _checked_array(X)
        self.rows: int = self._frame.rows if self._frame else len(self._array)
        self.names = [str(label) for label in labels] if self.is_named else array_names(self._array.shape[1])
        self.allows_text = False  # among values of another kind, where the row then gets a remark
        self.known_levels: Mapping[str, list[str]] = {}
        self.comparisons: Mapping[str, list[float]] = {}  # as in Facts
        self._added: dict[int, Column] = {}

    def position_of(self, name: str) -> int | None:
        return next((j for j, own in enumerate(self.names) if _core.as_cell(own) == _core.as_cell(name)), None)

    def unused_name(self, name: str) -> str:
        while self.position_of(name) is not None:
            name += "_"
        return name

    def put(self, name: str, column: Column) -> None:
        """Adds a column, or sets it in place of X's own."""
        position = self.position_of(name)
        self._added[len(self.names) if position is None else position] = column
        if position is None:
            self.names = [*self.names, name]

    def take(self, position: int, as_levels: bool | None) -> Column:
        if position in self._added:
            return self._added[position]
        name, source = _core.as_cell(self.names[position]), self._source(position)
        known = self.known_levels.get(name, [])
        if not as_levels and name in self.comparisons and (short := _short_floats(source)) is not None:
            return _widened(short, self.comparisons[name])
        if self._frame:
            column = _from_series(source, as_levels, known, self.allows_text)
        else:
            column = _from_array(source, as_levels)
        return _as_truths(column, known) if isinstance(column, Levels) else column

    def take_operand(self, position: int) -> Column:
        """For a subset. Dates come as text, and so do whole numbers that a float could not tell apart."""
        if position not in self._added:
            source = self._source(position)
            kind = pd.api.types.infer_dtype(source)
            if kind in _DATES:
                return _dates_as_text(source)
            if kind == "integer" and ((source >= 2**53) | (source <= -(2**53))).any():
                return _levels(*pd.factorize(source))
        return self.take(position, None)

    @property
    def compared_dates(self) -> list[str]:
        """The columns of dates among those in ``comparisons``."""
        names = [_core.as_cell(name) for name in self.names]
        compared = [j for j, name in enumerate(names) if name in self.comparisons and j not in self._added]
        return [names[j] for j in compared if pd.api.types.infer_dtype(self._source(j)) in _DATES]

    def _source(self, position: int) -> Any:
        return self._frame.column(position) if self._frame else self._array[:, position]
