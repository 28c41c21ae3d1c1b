"""evidence --search against a loop over R's glm.fit.

R's time leaves out its start-up and reading. So our time for each model leaves out that of a search with only one.
R's evidences are by Laplace's method, so ours are too.
"""

import json
from dataclasses import dataclass
from pathlib import Path

import peers
from agreement import Agreement
from ours import Argument, Ours
from tables import Tables, duration
from workloads import DATA, PIMA, Workload, correlated_table

SIXTEEN = Workload("sixteen", correlated_table, rows=1000, numeric=16, intercept=-1.0)
HEADER = "Search", "Models", "glm.fit, µs each", "Ours", "Ratio", "Our process", "Its ratio", "Difference"
MOST_PEER_SUBSETS = 1024
TOLERANCE = 1e-6


@dataclass(frozen=True)
class EvidenceAgreement(Agreement):
    """The largest difference in a log evidence."""

    def __str__(self) -> str:
        return super().__str__().replace(" sd", " nats")


def least_seconds(ours: Ours, runs: int, *arguments: Argument) -> float:
    return min(ours.execute(ours.program, *arguments)[0] for _ in range(runs))


def compare(ours: Ours, tables: Tables, data: Path, *flags: str, categorical: tuple[str, ...] = ()) -> None:
    summary = ours.summary(data, "--method=laplace", *flags, *(f"--categorical={name}" for name in categorical))
    command = "evidence", ours.model, "--search"
    ours.execute(ours.program, *command, "--json", "--top", "65536")
    found = json.loads(ours.output.read_text())
    count, terms = found["visited"], [entry["term"] for entry in found["inclusion"]]
    seconds = least_seconds(ours, 50 if count < 1000 else 3, *command)
    for_one = least_seconds(ours, 50, *command, "--always", ",".join(terms))

    # R would take minutes over 65,536, so it gets a sample with the same mix of sizes.
    models = sorted(found["models"], key=lambda model: len(model["terms"]))[:: max(1, count // MOST_PEER_SUBSETS)]
    request = {
        "target": summary["target"],
        "positive": summary["positive"],
        "categorical": categorical,
        "terms": terms,
        "subsets": [model["terms"] for model in models],
    }
    (ours.scratch / "request.json").write_text(json.dumps(request))
    peer = peers.answer_in_file("peer_search.R", data, ours.scratch / "request.json")
    gap = max(abs(model["log_evidence"] - theirs) for model, theirs in zip(models, peer["log_evidence"], strict=True))

    peer_each, each = 1e6 * peer["seconds"] / len(models), 1e6 * (seconds - for_one) / (count - 1)
    speed = f"{peer_each:.0f}", f"{each:.1f}", f"{peer_each / each:.0f}"
    whole = duration(seconds), f"{peer_each * count / 1e6 / seconds:.0f}"
    tables.add(HEADER, data.stem, f"{count:,}", *speed, *whole, EvidenceAgreement(gap, TOLERANCE))


def measure(ours: Ours, tables: Tables) -> None:
    compare(ours, tables, DATA / "birthwt.csv", "-t", "low", "--ignore", "bwt", categorical=("race",))
    compare(ours, tables, PIMA)
    compare(ours, tables, SIXTEEN.file())
