"""The sampler and --method auto, against rstanarm."""

import csv
import json
import sys
from pathlib import Path

import agreement
import peers
from ours import Ours
from tables import Tables
from workloads import PIMA

PRIOR_SD = 10


def stan(ours: Ours, tables: Tables, data: Path = PIMA) -> None:
    """Each side is timed under its default prior, and the answers are compared under one that both can state."""
    with data.open(newline="", encoding="utf-8-sig") as file:
        target = "--target", next(csv.reader(file))[-1].strip()
    runs = {method: ours.train(data, *target, "--method", method) for method in ("sample", "auto")}
    prior = f"normal(0,{PRIOR_SD})"
    summaries = {method: ours.summary(data, *target, "--method", method, "--prior", prior) for method in runs}
    request = ours.scratch / "request.json"
    request.write_text(json.dumps(summaries["sample"]))
    peer = peers.answer_in_file("peer_stan.R", data, request, str(PRIOR_SD))
    print(f"rstanarm {peer['version']}: least ESS {peer['ess']:.0f}, worst R-hat {peer['rhat']:.3f}", file=sys.stderr)
    for method, run in runs.items():
        same = agreement.of_fits(summaries[method], peer, agreement.SAMPLING_TOLERANCE)
        tables.against_peer(f"{method} {data.stem}", peer["seconds"], run, same)
