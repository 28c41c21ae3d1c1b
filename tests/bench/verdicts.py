"""Holds the accuracy check, the default fit and --method auto against the sampler, on many small and awkward tables.

usage: verdicts.py PROGRAM [TABLES [FIRST_SEED]]
"""

import json
import math
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

Fit = dict[str, Any]
Rows = list[dict[str, Any]]


class Errors(NamedTuple):
    mean: float
    sd: float
    evidence: float

    def within(self, mean: float, sd: float, evidence: float) -> bool:
        return self.mean <= mean and self.sd <= sd and self.evidence <= evidence

    def __str__(self) -> str:
        return f"{self.mean:.2f} sd, {self.sd:.0%}, {self.evidence:.2f} nats"


def outcome(rng: random.Random, log_odds: float) -> int:
    return int(rng.random() < 1 / (1 + math.exp(-max(log_odds, -50))))


def numeric(rng: random.Random, strength: float, most_rows: int = 400) -> Rows:
    weights = [rng.gauss(0, strength) for _ in range(rng.choice([1, 2, 3, 5, 8, 15]))]
    intercept = rng.choice([0, 0, -1, -3])
    rows: Rows = []
    for _ in range(rng.choice([n for n in (8, 15, 30, 60, 150, 400, 2000) if n <= most_rows])):
        x = [rng.gauss(0, 1) for _ in weights]
        y = outcome(rng, intercept + sum(w * value for w, value in zip(weights, x, strict=True)))
        rows.append({f"x{j}": round(value, 3) for j, value in enumerate(x)} | {"y": y})
    return rows


def small(rng: random.Random) -> Rows:
    return numeric(rng, 0.5, 2000)


def separated(rng: random.Random) -> Rows:
    return numeric(rng, rng.choice([3, 30]), 150)


def weighted(rng: random.Random) -> Rows:
    most = rng.choice([0.5, 3, 30, 1000])
    return [row | {"w": round(most * (0.1 + rng.random()), 2)} for row in numeric(rng, rng.choice([0.5, 4]), 60)]


def offset(rng: random.Random) -> Rows:
    spread = rng.choice([1, 4, 10])
    rows = numeric(rng, 0.5, 150)
    for row in rows:
        row["o"] = shift = round(rng.gauss(0, spread), 2)
        row["y"] = outcome(rng, shift)
    return rows


def symmetric(rng: random.Random) -> Rows:
    gap, pairs, levels = rng.choice([0, 0, 2, 4.5, 9]), rng.choice([1, 2, 4, 10]), rng.choice([2, 3, 6, 12])
    return [{"g": f"g{g}", "y": y, "o": gap * (2 * y - 1)} for g in range(levels) for y in (0, 1)] * pairs


def many_levels(rng: random.Random) -> Rows:
    trials, base, spread = rng.choice([2, 5, 10, 40, 200]), rng.choice([0, -1, -2]), rng.choice([0, 0.5, 1])
    rows: Rows = []
    for g in range(rng.choice([5, 12, 30, 60])):
        log_odds = rng.gauss(base, spread)
        rows.append({"g": f"g{g}", "y": sum(outcome(rng, log_odds) for _ in range(trials)), "m": trials})
    return rows


def graded(rng: random.Random) -> Rows:
    """Three to five grades, some of them rare."""
    rows = numeric(rng, 0.5, 400)
    slope, cuts = rng.choice([0.5, 2, 6]), [rng.gauss(0, 1.5) for _ in range(rng.choice([2, 3, 4]))]
    for n, row in enumerate(rows):
        latent = slope * row["x0"] + rng.gauss(0, 1.7)
        row["y"] = n if n <= len(cuts) else sum(latent > cut for cut in cuts)
    return rows


def classed(rng: random.Random) -> Rows:
    return [
        {name: value for name, value in row.items() if name not in {f"x{j}" for j in range(4, 15)}}
        for row in graded(rng)
    ]


def matched(rng: random.Random) -> Rows:
    rows, size, slope = numeric(rng, 0.5, 400), rng.choice([2, 4]), rng.choice([0.5, 2, 6])
    rows = rows[: len(rows) // size * size]
    for first in range(0, len(rows), size):
        members = rows[first : first + size]
        case = rng.choices(members, [math.exp(slope * row["x0"]) for row in members])[0]
        for row in members:
            row.update(y=int(row is case), s=first)
    return rows


BINARY = [small, separated, weighted, offset, symmetric, many_levels]
KINDS: list[Callable[[random.Random], Rows]] = [*BINARY, graded, classed, matched]


def errors_of(fit: Fit, exact: Fit) -> Errors:
    pairs = list(zip(fit["coefficients"], exact["coefficients"], strict=True))
    return Errors(
        max(abs(a["mean"] - b["mean"]) / b["sd"] for a, b in pairs),
        max(abs(a["sd"] / b["sd"] - 1) for a, b in pairs),
        abs(fit["log_evidence"] - exact["log_evidence"]),
    )


def write_table(seed: int, path: Path) -> list[str]:
    """Returns the flags that fit it."""
    rng = random.Random(seed)
    kind = KINDS[seed % len(KINDS)]
    rows = kind(rng)
    path.write_text("\n".join([",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows)]) + "\n")
    flags = ["-f", "y ~ " + " + ".join(name for name in rows[0] if name[0] in "xg")]
    for column, flag in [("w", "--weights"), ("o", "--offset"), ("m", "--trials"), ("s", "--strata")]:
        flags += [flag, column] if column in rows[0] else []
    flags += ["--allow-fractions"] if "w" in rows[0] else []
    if kind in (graded, classed):
        flags += ["--family", "ordinal" if kind is graded else "multinomial"]
    if kind not in (classed, matched):
        flags += ["--link", rng.choice(["logit", "logit", "probit", "cloglog"])]
    flags += ["--prior", "t(7)"] if rng.random() < 0.1 else []
    scale = rng.choice([0.5, 1.5, None, None, None, 5, 20])
    return [*flags, "--prior-scale", str(scale)] if scale else flags


def judge(program: str, seed: int, folder: Path, tally: Counter[str]) -> None:
    flags = write_table(seed, folder / "table.csv")

    def train(*words: str) -> Fit:
        command = [program, "train", "table.csv", *flags, "--json", *words]
        fit: Fit = json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)
        return fit

    def count(claim: str, holds: bool, detail: object) -> None:
        tally[claim] += 1
        tally[claim + " held"] += holds
        if not holds:
            print(
                f"seed {seed} ({KINDS[seed % len(KINDS)].__name__}, {' '.join(flags[2:])}) breaks '{claim}': {detail}"
            )

    exact = train("--method", "sample", "--seed", "77", "--no-checks")
    if exact["sampling"]["ess"] < 4000:
        tally["without a reference"] += 1
        return
    laplace = train("--method", "laplace")
    errors, is_good = errors_of(laplace, exact), laplace["check"]["verdict"] == "good"
    if is_good:
        count("a good fit is close", errors.within(0.35, 0.2, 0.7), f"{errors}; {laplace['check']}")
    if errors.within(0.15, 0.07, 0.25):
        count("a close fit is good", is_good, f"{errors}; {laplace['check']}")
    if not {"--prior", "--family", "--strata"} & set(flags):
        ep = train("--method", "ep")
        errors, is_noted = errors_of(ep, exact), any("--method auto" in note for note in ep["notes"])
        if not errors.within(math.inf, 0.11, 0.6):
            count("EP far off gets a note", is_noted, f"{errors}; {ep['check']['ep']}")
        if errors.within(0.1, 0.05, 0.3):
            count("EP close gets no note", not is_noted, f"{errors}; {ep['check']['ep']}")
    auto = train("--method", "auto")
    errors = errors_of(auto, exact)
    tally[f"auto chose {auto['method']}"] += 1
    count("auto is accurate", errors.within(0.1, 0.08, 0.1), f"{auto['method']}, {errors}")
    default = train()
    errors, limits = errors_of(default, exact), (0.35, 0.2, 0.7) if is_good else (0.25, 0.12, 0.5)
    tally[f"the default chose {default['method']}"] += 1
    count("the default is close", errors.within(*limits), f"{default['method']}, {errors}")


def main() -> None:
    program = str(Path(sys.argv[1]).resolve())
    tables = int(sys.argv[2]) if len(sys.argv) > 2 else 300
    first = int(sys.argv[3]) if len(sys.argv) > 3 else 0
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(first, first + tables):
            judge(program, seed, Path(folder), tally)
    for claim, total in sorted(tally.items()):
        if not claim.endswith(" held"):
            print(f"{claim}: {tally[claim + ' held']} of {total}" if claim + " held" in tally else f"{claim}: {total}")


if __name__ == "__main__":
    main()
