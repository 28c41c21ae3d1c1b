from typing import Literal, TypedDict, final, type_check_only

from ._columns import Columns
from ._settings import Settings

version: str

class Error(Exception): ...

@final
class Numbers:
    def __buffer__(self, flags: int, /) -> memoryview: ...

@type_check_only
class Facts(TypedDict):
    inputs: dict[str, list[str]]  # with the levels of each, if it has any
    constants: list[str]
    target: str
    labels: tuple[str, str]  # the event last
    weights: str | None
    trials: str | None
    trials_are_non_events: bool
    subset: str | None
    method: Literal["laplace", "ep", "sample"]
    prior_scale: float | None
    imputes: bool
    log_evidence: float | None

@final
class Model:
    """It never changes, so threads may share it."""

    def facts(self) -> Facts: ...
    def describe(
        self, level: float, log_odds: bool, threads: int, /
    ) -> tuple[str, list[tuple[str, tuple[str, float, float, float, float, float]]]]:
        """The summary down to its table; and each coefficient's first column and estimate."""
    def stored_assessment(self) -> str: ...
    def covariance(self, threads: int, /) -> Numbers: ...
    def predict(self, columns: Columns, settings: Settings, level: float, /) -> tuple[tuple[Numbers, ...], list[str]]:
        """1 - p, p and the interval's ends; and the notes."""
    def update(self, columns: Columns, settings: Settings, weights: str | None, /) -> tuple[Model, str, list[str]]: ...
    def to_bytes(self) -> bytes: ...
    def save(self, path: bytes, force: bool, /) -> None: ...

def train(
    columns: Columns, settings: Settings, target: str, labels: tuple[str, str], weights: str | None, gaussian: bool, /
) -> tuple[Model, str, list[str]]:
    """The model, the summary's lines on the evidence and the checks, and the notes.

    With `gaussian`, the automatic method does not sample, so that updates can follow.
    """

def load(path: bytes, /) -> Model: ...
def from_bytes(data: bytes, /) -> Model: ...
def as_cell(text: str, /) -> str: ...
def as_number(text: str, /) -> float | None: ...
