"""The rows for the R package, which ./dev installs for them."""

from pathlib import Path

import agreement
import peers
from ours import Ours
from tables import Tables, duration
from workloads import PIMA

IN_R = ("In one R session", "Peer", "Ours", "Ratio", "Copies of the data", "Difference")
# glm has no prior, and finds the mode.
GLM_TOLERANCE = 0.02


def marginals(moments: dict[str, list[float]]) -> agreement.Marginals:
    return {str(j): pair for j, pair in enumerate(zip(moments["mean"], moments["sd"], strict=True))}


def measure(tables: Tables, work: str, tolerance: float, *arguments: str | Path) -> None:
    answer = peers.answer("in_r.R", *arguments)
    same = agreement.of_marginals(marginals(answer["found"]), marginals(answer["wanted"]), tolerance)
    speed = duration(answer["peer"]), duration(answer["ours"]), f"{answer['peer'] / answer['ours']:.1f}"
    tables.add(IN_R, work, *speed, f"{answer['copies']:.2f}" if "copies" in answer else "", same)


def glm(_: Ours, tables: Tables) -> None:
    measure(tables, "1,000,000 rows of 30 numbers, against glm", GLM_TOLERANCE, "glm")


def rstanarm(_: Ours, tables: Tables) -> None:
    measure(tables, "pima with loo, against rstanarm", agreement.SAMPLING_TOLERANCE, "rstanarm", PIMA)
