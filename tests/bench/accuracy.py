"""Measures how far Laplace and EP fall from the exact posterior: accuracy.py PROGRAM FILE [TRAIN_FLAG...]."""

import csv
import io
import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

SEEDS = 20  # averaged, so that Monte Carlo error is a fifth of one run's


@dataclass
class Answer:
    means: NDArray[np.float64]
    sds: NDArray[np.float64]
    log_evidence: float
    probabilities: NDArray[np.float64]
    shift: float


def answer(program: str, table: str, flags: list[str]) -> Answer:
    def output(*words: str) -> str:
        return subprocess.run([program, *words], check=True, capture_output=True, text=True).stdout

    with tempfile.TemporaryDirectory() as folder:
        model = str(Path(folder) / "model.json")
        fit = json.loads(output("train", table, "--json", "-o", model, *flags))
        rows = csv.DictReader(io.StringIO(output("predict", table, "-m", model)))
    means, sds = (np.array([c[field] for c in fit["coefficients"]]) for field in ("mean", "sd"))
    probabilities = np.array([float(row["p"]) for row in rows if row["p"]])
    return Answer(means, sds, fit["log_evidence"], probabilities, fit["check"]["shift"])


def main(program: str, table: str, *flags: str) -> None:
    runs = [answer(program, table, [*flags, "--method", "sample", "--seed", str(seed)]) for seed in range(SEEDS)]
    means = np.mean([run.means for run in runs], axis=0)
    sds = np.mean([run.sds for run in runs], axis=0)
    log_evidence = np.mean([run.log_evidence for run in runs])
    probabilities = np.mean([run.probabilities for run in runs], axis=0)
    print(f"check.shift {runs[0].shift:.2f}")
    for method in ("laplace", "ep"):
        found = answer(program, table, [*flags, "--method", method])
        print(
            f"{method}: worst mean {np.max(np.abs(found.means - means) / sds):.3f} sd, "
            f"log evidence {abs(found.log_evidence - log_evidence):.3f}, "
            f"worst probability {np.max(np.abs(found.probabilities - probabilities)):.3f}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
