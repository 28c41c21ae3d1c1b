"""The frames and columns of polars and pyarrow, seen as pandas sees its own. Neither library is imported here."""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

_ENCODED_HERE = "bayeslogit: encoded"


class Frame(NamedTuple):
    labels: list[Any]
    rows: int
    column: Callable[[int], Any]  # a pandas Series


def has_own_order(series: Any) -> bool:
    """Whether its categories stand in an order that the user chose, and not as they first occurred."""
    return isinstance(series.dtype, pd.CategoricalDtype) and not series.attrs.get(_ENCODED_HERE)


def _is_of(value: Any, module: str, *classes: str) -> bool:
    return module in sys.modules and isinstance(value, tuple(getattr(sys.modules[module], name) for name in classes))


def _is_arrow_text(kind: Any) -> bool:
    return str(kind) in ("string", "large_string", "string_view")  # by name, since pyarrow 15 lacks the last


def _marked(series: Any, is_ordered: bool) -> Any:
    series.attrs[_ENCODED_HERE] = not is_ordered
    return series


def _from_arrow(array: Any, name: Any) -> Any:
    arrow = sys.modules["pyarrow"]
    is_ordered = arrow.types.is_dictionary(array.type) and array.type.ordered
    if _is_arrow_text(array.type):
        array = array.cast(arrow.large_string()).dictionary_encode()  # so that no Python string is made for a row
    elif arrow.types.is_dictionary(array.type) and not is_ordered:
        # pandas refuses a dictionary with a null or a repeated entry, and Arrow allows both.
        values = array.type.value_type
        values = arrow.large_string() if _is_arrow_text(values) else values
        chunks = [chunk.dictionary.cast(values).take(chunk.indices) for chunk in getattr(array, "chunks", [array])]
        array = arrow.chunked_array(chunks, values).dictionary_encode()
    nullable = {arrow.int64(): pd.Int64Dtype(), arrow.uint64(): pd.UInt64Dtype()}  # a float would merge long ids
    values = array.to_pandas(types_mapper=nullable.get if array.null_count else None)
    return _marked(pd.Series(values, name=name), is_ordered)


def _from_polars(series: Any) -> Any:
    polars = sys.modules["polars"]
    is_ordered = series.dtype == polars.Enum
    if series.dtype in (polars.String, polars.Categorical, polars.Enum):
        if not is_ordered:
            series = series.cast(polars.String)
            series = series.cast(polars.Enum(series.drop_nulls().unique().sort()))
        codes = series.to_physical().cast(polars.Int32).fill_null(-1).to_numpy()
        values = pd.Categorical.from_codes(codes, series.dtype.categories.to_list(), ordered=is_ordered)
    elif series.dtype.is_nested() or str(series.dtype).endswith("Int128"):  # numpy has no such types
        values = pd.Series(series.to_list(), dtype=object)
    elif series.dtype.is_integer() and series.null_count():
        values = pd.arrays.IntegerArray(series.fill_null(0).to_numpy(), series.is_null().to_numpy())
    else:
        values = series.to_numpy()
    return _marked(pd.Series(values, name=series.name, copy=False), is_ordered)


def as_pandas(column: Any, name: Any = None) -> Any:
    """A column of polars or Arrow as a pandas Series. Anything else comes back as it is."""
    if _is_of(column, "polars", "Series"):
        return _from_polars(column)
    if _is_of(column, "pyarrow", "Array", "ChunkedArray"):
        return _from_arrow(column, name)
    if isinstance(column, pd.Series) and isinstance(column.dtype, pd.ArrowDtype):
        return _from_arrow(sys.modules["pyarrow"].array(column), column.name)
    return column


def as_frame(X: Any) -> Frame | None:
    if isinstance(X, pd.DataFrame):
        return Frame(list(X.columns), len(X), lambda j: as_pandas(X.iloc[:, j]))
    if _is_of(X, "polars", "DataFrame"):
        return Frame(X.columns, X.height, lambda j: as_pandas(X.to_series(j)))
    if _is_of(X, "pyarrow", "Table", "RecordBatch"):
        return Frame(X.schema.names, X.num_rows, lambda j: as_pandas(X.column(j), X.field(j).name))
    if _is_of(X, "polars", "LazyFrame"):
        raise TypeError("X is a LazyFrame. Give X.collect().")
    return None
