"""Runs and measures bayeslogit, always as a whole process."""

import json
import re
import statistics
import subprocess
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

Argument = str | Path

RUNS = 3
TURNS = 5
START_UP_RUNS = 100


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_bytes: int
    stages: str


def best_of(runs: list[Run]) -> Run:
    """The fastest run, with the largest peak memory of any."""
    return replace(min(runs, key=lambda run: run.seconds), peak_bytes=max(run.peak_bytes for run in runs))


@dataclass(frozen=True)
class Ours:
    program: Path
    scratch: Path

    @property
    def model(self) -> Path:
        return self.scratch / "model.json"

    @property
    def output(self) -> Path:
        """Standard output of the latest run."""
        return self.scratch / "output"

    def train(self, data: Path, *flags: str) -> Run:
        return self.best(*self.training(data, *flags))

    def fit(self, data: Path, *flags: str) -> tuple[Run, dict[str, Any]]:
        """The timed training, and what --json prints for it."""
        summary = self.summary(data, *flags)
        return self.train(data, *flags), summary

    def training(self, data: Path, *flags: str) -> list[Argument]:
        return ["train", data, "-o", self.model, "--timings", *flags]

    def in_turns(self, first: list[Argument], second: list[Argument]) -> tuple[Run, Run]:
        """The best of each. They alternate, so that a slow spell of the machine falls on both."""
        turns = [(self.once(*first), self.once(*second)) for _ in range(TURNS)]
        return best_of([turn[0] for turn in turns]), best_of([turn[1] for turn in turns])

    def summary(self, data: Path, *flags: str) -> dict[str, Any]:
        """Trains once, untimed, and returns what --json prints."""
        self.execute(self.program, "train", data, "-o", self.model, "--json", *flags)
        return dict(json.loads(self.output.read_text()))

    def best(self, *arguments: Argument) -> Run:
        return best_of([self.once(*arguments) for _ in range(RUNS)])

    def medians(self, first: list[Argument], second: list[Argument]) -> tuple[float, float]:
        """The seconds of two brief commands, which alternate."""
        turns = [(self.execute(*first)[0], self.execute(*second)[0]) for _ in range(START_UP_RUNS)]
        return statistics.median(turn[0] for turn in turns), statistics.median(turn[1] for turn in turns)

    def once(self, *arguments: Argument) -> Run:
        # GNU time is the parent because a child of this process would start from this process's peak.
        peak = self.scratch / "peak"
        seconds, notes = self.execute("time", "--format=%M", f"--output={peak}", self.program, *arguments)
        stages = re.search(r"^timings: (.*)$", notes, re.MULTILINE)
        return Run(seconds, int(peak.read_text()) * 1024, re.sub(r" s\b", "", stages[1]) if stages else "")

    def execute(self, *command: Argument) -> tuple[float, str]:
        """Returns the seconds taken and standard error."""
        with self.output.open("wb") as output:
            start = time.perf_counter()
            done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True, check=True)
            return time.perf_counter() - start, done.stderr
