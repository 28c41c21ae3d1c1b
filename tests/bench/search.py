"""evidence --search against a loop over R's glm.fit."""

import json
from dataclasses import dataclass
from pathlib import Path

import peers
from agreement import Agreement
from ours import Ours
from tables import Tables, at_least
from workloads import Workload, correlated_table

DATA = Path(__file__).resolve().parents[2] / "data"
SIXTEEN = Workload("sixteen", correlated_table, rows=1000, numeric=16, intercept=-1.0)
HEADER = "Search", "Models", "glm.fit, µs a model", "Ours", "Ratio", "Target", "Ours, one thread", "Difference"
MOST_PEER_SUBSETS = 1024
TOLERANCE = 1e-6
TARGET = 20


@dataclass(frozen=True)
class EvidenceAgreement(Agreement):
    """The largest difference in a log evidence."""

    def __str__(self) -> str:
        return super().__str__().replace(" sd", " nats")


def compare(ours: Ours, tables: Tables, data: Path, *flags: str, categorical: tuple[str, ...] = ()) -> None:
    summary = ours.summary(data, *flags, *(f"--categorical={name}" for name in categorical))
    command = "evidence", ours.model, "--search"
    seconds, on_one_thread = ours.best(*command).seconds, ours.best(*command, "--threads", "1").seconds
    ours.execute(ours.program, *command, "--json", "--top", "65536")
    found = json.loads(ours.output.read_text())

    # R would take minutes over 65,536, so it gets a sample with the same mix of sizes.
    count = found["visited"]
    models = sorted(found["models"], key=lambda model: len(model["terms"]))[:: max(1, count // MOST_PEER_SUBSETS)]
    request = {
        "target": summary["target"],
        "positive": summary["positive"],
        "categorical": categorical,
        "terms": [entry["term"] for entry in found["inclusion"]],
        "subsets": [model["terms"] for model in models],
    }
    peer = peers.search(data, request, ours.scratch)
    gap = max(abs(model["log_evidence"] - theirs) for model, theirs in zip(models, peer["log_evidence"], strict=True))

    peer_each, each = 1e6 * peer["seconds"] / len(models), 1e6 * seconds / count
    speed = f"{peer_each:.0f}", f"{each:.1f}", f"{peer_each / each:.0f}", at_least(peer_each / each, TARGET)
    alone = f"{1e6 * on_one_thread / count:.1f}"
    tables.add(HEADER, data.stem, f"{count:,}", *speed, alone, EvidenceAgreement(gap, TOLERANCE))


def measure(ours: Ours, tables: Tables) -> None:
    compare(ours, tables, DATA / "birthwt.csv", "-t", "low", "--ignore", "bwt", categorical=("race",))
    compare(ours, tables, DATA / "pima.csv")
    compare(ours, tables, SIXTEEN.file())
