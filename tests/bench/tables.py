"""Lays the results out as Markdown tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from agreement import Agreement
from ours import Run

AGAINST_PEER = ("Work", "Peer", "Ours", "Ratio", "Peak MB", "Our stages (s)", "Difference, or our method")
AGAINST_SELF = ("Comparison", "First", "Second", "Ratio")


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

    def against_peer(self, work: str, peer: float, run: Run, same: str | Agreement) -> None:
        speed = duration(peer), duration(run.seconds), f"{peer / run.seconds:.1f}"
        self.add(AGAINST_PEER, work, *speed, f"{run.peak_bytes / 1e6:.0f}", run.stages, same)

    def compare_times(self, comparison: str, first: Run, second: Run) -> None:
        times = duration(first.seconds), duration(second.seconds)
        self.add(AGAINST_SELF, comparison, *times, f"{first.seconds / second.seconds:.2f}")

    def compare_memory(self, comparison: str, first: Run, second: Run) -> None:
        sizes = (f"{run.peak_bytes / 1e6:.0f} MB" for run in (first, second))
        self.add(AGAINST_SELF, comparison, *sizes, f"{first.peak_bytes / second.peak_bytes:.2f}")

    def extend(self, other: "Tables") -> None:
        for header, lines in other.lines.items():
            self.lines.setdefault(header, []).extend(lines)

    def __str__(self) -> str:
        return "\n\n".join(markdown(header, lines) for header, lines in self.lines.items())
