"""Lays the results out as Markdown tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from agreement import Agreement

AGAINST_PEER = ("Work", "Peer", "Ours", "Ratio", "Peak MB", "Our stages (s)", "Difference")
AGAINST_SELF = ("Comparison", "First", "Second", "Ratio")
MANY_TERMS = ("5,000 rows of 200 columns", "Ours")


def duration(seconds: float) -> str:
    return f"{seconds:.3f} s"


def markdown(header: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *lines, strict=True)]
    rule = ["-" * width for width in widths]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in [header, rule, *lines])


@dataclass
class Tables:
    lines: dict[tuple[str, ...], list[list[str]]] = field(default_factory=dict)
    disagrees: bool = False

    def add(self, header: tuple[str, ...], *cells: str | Agreement) -> None:
        self.disagrees |= any(isinstance(cell, Agreement) and not cell.holds for cell in cells)
        self.lines.setdefault(header, []).append([str(cell) for cell in cells])

    def __str__(self) -> str:
        return "\n\n".join(markdown(header, lines) for header, lines in self.lines.items())
