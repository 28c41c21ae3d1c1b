from typing import Any, Literal, TypedDict, final, type_check_only

from ._columns import Columns

version: str

class Error(Exception): ...

@final
class Numbers:
    def __buffer__(self, flags: int, /) -> memoryview: ...

@final
class Table:
    def take_columns(self) -> list[tuple[str, Literal["flag", "count", "number", "object"], Any]]:
        """Each column's name, its kind, and its values as Numbers or as a list. The table is then empty."""

@final
class Model:
    """It never changes, so threads may share it."""

    def comparisons(self) -> dict[str, list[float]]: ...
    def to_bytes(self) -> bytes: ...
    def save(self, path: bytes, force: bool, record: str, /) -> None: ...

@type_check_only
class Reply(TypedDict):
    entries: dict[str, Any]  # values and Tables, by the dotted keys of the program's JSON
    table: Table
    text: str
    html: str
    model: Model | None
    notes: list[str]

def run(
    command: str,
    options: dict[str, Any],
    operands: list[str],
    rows: Columns | None,
    models: list[tuple[str, Model, Columns | None]],
    /,
) -> Reply: ...
def check(command: str, options: dict[str, Any], /) -> None: ...
def keywords(command: str, /) -> dict[str, tuple[Literal["list", "bool", "float", "int", "str"], str]]:
    """The type and the help of each option that bears on the command's result."""

def comparisons(formula: str | None, subset: str | None, columns: list[str], /) -> tuple[dict[str, list[float]], bool]:
    """Also whether the formula takes all the columns."""

def load(path: bytes, /) -> Model: ...
def from_bytes(data: bytes, /) -> Model: ...
def as_cell(text: str, /) -> str: ...
def codes_among(labels: list[str], /) -> list[str]: ...
def as_number(text: str, /) -> float | None: ...
