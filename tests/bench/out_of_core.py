"""Ten times the usual rows. These need 6 GB of the cache folder, 4 GB of TMPDIR and about 13 GB of memory."""

import json

import agreement
from ours import Ours, Run
from tables import Tables, duration
from workloads import CLICKS, HUGE, TALL, Workload

OUT_OF_CORE = ("Out of core", "Time", "ns a row", "Slower by", "Peak MB", "Stages (s)", "Difference")
BUDGET = "256M"
ALL_IN_MEMORY = "1T"


def tenfold(ours: Ours, tables: Tables) -> None:
    for work in (TALL, CLICKS):
        large, usual = (ours.train(part.file(), "--no-checks") for part in (work.tenfold(), work))
        tables.compare_times(f"{work.name}: ten times the rows / the rows", large, usual)
        tables.compare_memory("the same in memory", large, usual)


def out_of_core(ours: Ours, tables: Tables) -> None:
    """Against the time per row in memory, both of the same file and of a tenth of it. The checks are included."""

    def train(work: Workload, memory: str) -> tuple[Run, float, agreement.Marginals]:
        run = ours.train(work.file(), "--json", "--memory", memory)
        marginals = agreement.our_marginals(json.loads(ours.output.read_text()))
        return run, 1e9 * run.seconds / (work.rows * work.copies), marginals

    spilled, spilled_ns, found = train(HUGE, BUDGET)
    times = duration(spilled.seconds), f"{spilled_ns:.0f}", ""
    peak_mb = f"{spilled.peak_bytes / 1e6:.0f}"
    tables.add(OUT_OF_CORE, f"{HUGE.name}, --memory {BUDGET}", *times, peak_mb, spilled.stages, "")
    for work in (HUGE, TALL):
        held, held_ns, wanted = train(work, ALL_IN_MEMORY)
        ratio = spilled_ns / held_ns
        times = duration(held.seconds), f"{held_ns:.0f}", f"{ratio:.2f}"
        same = agreement.of_marginals(found, wanted, 0) if work is HUGE else ""
        name = f"against {work.name} in memory"
        tables.add(OUT_OF_CORE, name, *times, f"{held.peak_bytes / 1e6:.0f}", held.stages, same)
