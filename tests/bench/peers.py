"""Starts the peers, each in a process of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent

# Where these are set, they hold OpenBLAS to older and slower kernels.
ENVIRONMENT = {key: value for key, value in os.environ.items() if key not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, check=True).stdout


def total_seconds(script: str, *files: Path) -> float:
    return float(sum(json.loads(output_of(sys.executable, HERE / script, *files)).values()))


def train(data: Path, posterior: Path) -> float:
    return total_seconds("peer_train.py", data, posterior)


def predict(data: Path, posterior: Path, output: Path) -> float:
    return total_seconds("peer_predict.py", data, posterior, output)


def stan(data: Path, summary: dict[str, Any], prior_sd: float, scratch: Path) -> dict[str, Any]:
    """Fits the model that our --json `summary` describes."""
    request, answer = scratch / "stan-request.json", scratch / "stan-answer.json"
    request.write_text(json.dumps(summary))
    output_of("Rscript", HERE / "peer_stan.R", data, request, str(prior_sd), answer)
    return dict(json.loads(answer.read_text()))


def search(data: Path, question: dict[str, Any], scratch: Path) -> dict[str, Any]:
    """Fits each of the question's subsets of terms."""
    request, answer = scratch / "search-request.json", scratch / "search-answer.json"
    request.write_text(json.dumps(question))
    output_of("Rscript", HERE / "peer_search.R", data, request, answer)
    return dict(json.loads(answer.read_text()))


def describe_machine() -> str:
    return output_of(sys.executable, HERE / "machine.py")
