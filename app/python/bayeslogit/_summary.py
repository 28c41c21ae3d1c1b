from dataclasses import dataclass
from typing import NamedTuple


class Coefficient(NamedTuple):
    """A posterior, on the log-odds scale and in the column's own units."""

    name: str
    mean: float
    sd: float
    lower: float
    upper: float
    p_positive: float


@dataclass(frozen=True, repr=False)
class Summary:
    """Shows as the program's summary. ``pandas.DataFrame(summary.coefficients)`` is its table, at full precision."""

    text: str
    coefficients: list[Coefficient]

    def __repr__(self) -> str:
        return self.text
