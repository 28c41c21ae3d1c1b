"""The library's door: options go in by name, and tables come back."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.utils import Bunch

from . import _core
from ._columns import Columns
from ._messages import errors_as
from ._settings import is_list

if TYPE_CHECKING:
    from ._core import Reply

NamedModel = tuple[str, _core.Model, Columns | None]


class Answer(Bunch):  # type: ignore[misc]
    """What a command found. It shows as the program's summary.

    It has the fields of the program's JSON, with each list of records as a data frame. It also has ``text``, ``notes``,
    the ``table`` that the program would write as CSV, a report's ``html``, and any ``model`` that the command made.
    """

    def __repr__(self) -> str:
        return str(self.text or f"Answer({', '.join(name for name, value in self.items() if value is not None)})")


def _typed(value: Any) -> str | bytes:
    return os.fsencode(value) if isinstance(value, os.PathLike) else str(value)


def typed_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """As text, which the library checks. None leaves an option out."""
    given = {name: value for name, value in options.items() if value is not None}
    return {name: list(map(_typed, value)) if is_list(value) else _typed(value) for name, value in given.items()}


def run(
    command: str,
    options: Mapping[str, Any],
    rows: Columns | None = None,
    models: Sequence[NamedModel] = (),
    operands: Sequence[str] = (),
) -> "Reply":
    with errors_as(ValueError):
        return _core.run(command, typed_options(options), list(operands), rows, list(models))


def columns_of(table: _core.Table) -> dict[str, Any]:
    """Numbers as arrays, and the rest as lists. A table gives up its columns only once."""
    columns = {}
    for name, kind, values in table.take_columns():
        column = values if kind == "object" else np.asarray(values)
        if kind in ("flag", "count") and (np.isfinite(column) & (column == np.round(column))).all():
            column = column.astype(bool if kind == "flag" else np.int64)
        columns[name] = column
    return columns


def frame_of(table: _core.Table) -> pd.DataFrame:
    return pd.DataFrame(columns_of(table))


def results_of(reply: "Reply") -> Bunch:
    """A key such as loo.elpd becomes a Bunch within a Bunch."""
    results = Bunch()
    for key, value in reply["entries"].items():
        *outer, name = key.split(".")
        place = results
        for part in outer:
            if place.get(part) is None:
                place[part] = Bunch()
            place = place[part]
        is_lost = isinstance(value, float) and not np.isfinite(value)
        place[name] = frame_of(value) if isinstance(value, _core.Table) else None if is_lost else value
    return results


def answer_of(reply: "Reply", model: Any) -> Answer:
    table = frame_of(reply["table"])
    own = {
        "text": reply["text"].rstrip(),
        "notes": reply["notes"],
        "table": table if len(table.columns) else None,
        "html": reply["html"] or None,
        "model": model,
    }
    return Answer(**(results_of(reply) | own))
