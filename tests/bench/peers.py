"""Starts the peers, each in a process of its own."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent

# Where these are set, they hold OpenBLAS to older and slower kernels.
ENVIRONMENT = {key: value for key, value in os.environ.items() if key not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, check=True).stdout


def answer(script: str, *arguments: str | Path) -> dict[str, Any]:
    """The JSON that a Python or R script of this folder prints."""
    interpreter = "Rscript" if script.endswith(".R") else sys.executable
    return dict(json.loads(output_of(interpreter, HERE / script, *arguments)))


def answer_in_file(script: str, *arguments: str | Path) -> dict[str, Any]:
    """For an R script whose packages may print. It writes its JSON to a file, which is its last argument."""
    with tempfile.NamedTemporaryFile() as file:
        output_of("Rscript", HERE / script, *arguments, file.name)
        return dict(json.loads(Path(file.name).read_text()))


def describe_machine() -> str:
    return output_of(sys.executable, HERE / "machine.py")
