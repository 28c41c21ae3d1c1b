"""What threads, features and single commands cost, mostly against another run of our own."""

import subprocess
from pathlib import Path

from ours import Argument, Ours
from tables import AGAINST_SELF, Tables, duration
from workloads import CLICKS, LEVELS, PIMA, TALL, TERMS, WIDE


def threads(ours: Ours, tables: Tables) -> None:
    for work in (TALL, WIDE, CLICKS):
        one, two = (ours.training(work.file(), "--threads", count) for count in ("1", "2"))
        tables.compare_times(f"{work.name}: one thread / two", *ours.in_turns(one, two))


def diagnose(ours: Ours, tables: Tables) -> None:
    for work in (TALL, CLICKS):
        ours.summary(work.file())
        runs = ours.in_turns(["diagnose", ours.model], ours.training(work.file()))
        tables.compare_times(f"{work.name}: diagnose / train", *runs)


def derived(ours: Ours, tables: Tables) -> None:
    plain = ours.training(TALL.file(), "--no-checks")
    formula = "y ~ . + log(abs(x0) + 1) + I(x1 / (x2^2 + 1)) + I(x3 > 0)"
    tables.compare_times("tall: three derived variables / none", *ours.in_turns([*plain, "-f", formula], plain))


def expectation_propagation(ours: Ours, tables: Tables) -> None:
    ep, laplace = (ours.training(TALL.file(), "--no-checks", "--method", method) for method in ("ep", "laplace"))
    tables.compare_times("tall: ep / laplace", *ours.in_turns(ep, laplace))


def start_up(ours: Ours, tables: Tables) -> None:
    one_row, empty = ours.scratch / "one-row.csv", ours.scratch / "empty"
    subprocess.run(["c++", "-O2", "-xc++", "-", "-o", empty], input=b"#include <iostream>\nint main() {}", check=True)
    cases: list[tuple[Path, str, list[Argument]]] = [
        (PIMA, "an empty C++ program", [empty]),
        (LEVELS.file(), "md5sum of the model", ["md5sum", ours.model]),
    ]
    for data, name, yardstick in cases:
        with data.open() as file:
            one_row.write_text(file.readline() + file.readline())
        ours.summary(data, "--no-checks")
        own, other = ours.medians([ours.program, "predict", one_row, "-m", ours.model], yardstick)
        times = (f"{1000 * seconds:.1f} ms" for seconds in (own, other))
        tables.add(AGAINST_SELF, f"{data.stem}: predict one row / {name}", *times, f"{own / other:.2f}")


def terms(ours: Ours, tables: Tables) -> None:
    runs = [ours.train(TERMS.file()), ours.best("evidence", ours.model)]
    runs.append(ours.best("report", "-m", ours.model, "-o", ours.scratch / "report.html"))
    header = "Work", "train", "evidence", "report"
    tables.add(header, "5,000 rows of 200 columns", *(duration(run.seconds) for run in runs))


def scoring(ours: Ours, tables: Tables) -> None:
    ours.execute(ours.program.parent / "tests" / "bench_scoring")
    header, *lines = (tuple(line.split("\t")) for line in ours.output.read_text().splitlines())
    for line in lines:
        tables.add(header, *line)
