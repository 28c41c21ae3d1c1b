from typing import Literal, TypeAlias, TypedDict, final, type_check_only

from ._columns import Columns
from ._outcomes import Outcome
from ._predictions import Request
from ._questions import Question
from ._settings import Settings

version: str

# The number of variables in a coefficient's term, that term's first column, and the estimate.
Reported: TypeAlias = tuple[int, str, tuple[str, float, float, float, float, float]]
# The program's JSON, and the notes.
Answer: TypeAlias = tuple[str, list[str]]

class Error(Exception): ...

@final
class Numbers:
    def __buffer__(self, flags: int, /) -> memoryview: ...

@final
class Refit: ...

@type_check_only
class Facts(TypedDict):
    inputs: dict[str, list[str]]  # in the order of the terms, with the levels of each that has at most three
    plain_terms: list[str]  # the columns that are terms as they stand
    coded: list[str]  # the categorical columns that have numbers for levels
    constants: list[str]
    target: str
    family: Literal["binomial", "ordinal", "multinomial", "matched"]
    link: str
    labels: list[str]  # the classes in the order of the predictions; of a binary outcome, the event last
    modelled_classes: list[str]  # grades from the lowest, or classes with the reference first; none if binary
    weights: str | None
    trials: str | None
    trials_are_non_events: bool
    offset: str | None
    strata: str | None
    groups: list[str]
    subset: str | None
    comparisons: dict[str, list[float]]  # the columns that it compares, each with the numbers that it may meet
    method: Literal["laplace", "corrected", "ep", "sample"]
    asked_method: str | None
    asked_prior_scale: float | Literal["learn"] | None
    notes: list[str]  # for whoever opens it
    imputes: bool
    command: list[str]  # if the program trained it
    python_record: str  # JSON, if Python saved it

@type_check_only
class Scored(TypedDict):
    p: Numbers
    complement: Numbers  # 1 - p, of a binary outcome
    lower: Numbers
    upper: Numbers
    draws: Numbers
    remarks: list[tuple[int, str, str, str]]
    notes: list[str]

@final
class Model:
    """It never changes, so threads may share it."""

    def facts(self) -> Facts: ...
    def describe(self, level: float, log_odds: bool, threads: int, /) -> tuple[str, list[Reported], str]:
        """The summary as text, its coefficients, and the summary as JSON."""
    def covariance(self, threads: int, /) -> Numbers: ...
    def draws(self, count: int, seed: int, /) -> tuple[list[str], Numbers]: ...
    def levels(self, group: str, level: float, threads: int, /) -> tuple[list[str], list[int], list[str], Numbers]:
        """The levels, their counts of rows, the effects' names, and each effect's mean, sd and interval."""
    def predict(self, columns: Columns, request: Request, /) -> Scored: ...
    def update(self, columns: Columns, settings: Settings, weights: str | None, /) -> tuple[Model, list[str]]: ...
    def effects(self, columns: Columns, question: Question, /) -> Answer: ...
    def risks(self, columns: Columns, question: Question, /) -> Answer: ...
    def test_terms(self, columns: Columns, refit: bool, seed: int, threads: int, /) -> Answer: ...
    def refit(self, name: str, columns: Columns, seed: int, threads: int, notes: list[str], /) -> Refit:
        """It adds to `notes`."""
    def to_bytes(self) -> bytes: ...
    def save(self, path: bytes, force: bool, record: str, /) -> None: ...

def train(columns: Columns, settings: Settings, outcome: Outcome, /) -> tuple[Model, list[str]]:
    """The model and the notes."""

def compare(refits: list[Refit], /) -> tuple[str, list[str]]:
    """The program's JSON, and the conclusions."""

def comparisons(formula: str | None, subset: str | None, columns: list[str], /) -> dict[str, list[float]]: ...
def list_items(text: str, /) -> list[str]: ...
def load(path: bytes, /) -> Model: ...
def from_bytes(data: bytes, /) -> Model: ...
def as_cell(text: str, /) -> str: ...
def codes_among(labels: list[str], /) -> list[str]: ...
def as_number(text: str, /) -> float | None: ...
