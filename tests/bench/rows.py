"""What each row of the benchmark measures, and its target."""

import csv
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import agreement
import peers
import search
from agreement import Agreement
from ours import Argument, Ours, Run
from out_of_core import out_of_core
from tables import AGAINST_PEER, AGAINST_SELF, START_UP, Tables, at_least, at_most, duration
from workloads import CLICKS, TALL, TALL_VARIANTS, WIDE, Workload

PIMA = Path(__file__).resolve().parents[2] / "data" / "pima.csv"
MAIN_WORKLOADS = (TALL, WIDE, CLICKS)
COPIES_OF_PRECISION = 4
STAN_PRIOR_SD = 10


@dataclass(frozen=True)
class Bench:
    ours: Ours
    tables: Tables
    stan_data: Path

    def against_peer(
        self, work: str, peer: float, run: Run, target: float, bound_mb: float | None, same: Agreement
    ) -> None:
        ratio, peak_mb = peer / run.seconds, run.peak_bytes / 1e6
        speed = duration(peer), duration(run.seconds), f"{ratio:.1f}", at_least(ratio, target)
        memory = f"{peak_mb:.0f}", "" if bound_mb is None else at_most(peak_mb, round(bound_mb))
        self.tables.add(AGAINST_PEER, work, *speed, *memory, run.stages, same)

    def against_self(
        self,
        comparison: str,
        first: list[Argument],
        second: list[Argument],
        judge: Callable[[float, float], str],
        target: float,
    ) -> None:
        one, other = self.ours.in_turns(first, second)
        ratio = one.seconds / other.seconds
        times = duration(one.seconds), duration(other.seconds)
        self.tables.add(AGAINST_SELF, comparison, *times, f"{ratio:.2f}", judge(ratio, target))


def precision_mb(work: Workload) -> float:
    return 8 * work.coefficients**2 / 1e6


def training_bound_mb(work: Workload) -> float:
    """8 bytes a numeric cell and 4 a categorical one (the outcome too), plus 25%, 100 MB and some copies of A."""
    table_mb = work.rows * (8 * work.numeric + 4 * (len(work.levels) + 1)) / 1e6
    return 1.25 * table_mb + 100 + COPIES_OF_PRECISION * precision_mb(work)


def train(work: Workload, target: float, bench: Bench) -> None:
    data, posterior = work.file(), bench.ours.scratch / "peer.npz"
    fitted = agreement.our_marginals(bench.ours.summary(data, "--no-checks"))
    run = bench.ours.train(data, "--no-checks")
    peer = peers.train(data, posterior)
    tolerance = agreement.CATEGORICAL_TOLERANCE if work.levels else agreement.NUMERIC_TOLERANCE
    same = agreement.of_marginals(fitted, agreement.saved_marginals(posterior), tolerance)
    bench.against_peer(f"train {work.name}", peer, run, target, training_bound_mb(work), same)


def predict(bench: Bench) -> None:
    ours, data = bench.ours, TALL.file()
    posterior, scores = ours.scratch / "peer.npz", ours.scratch / "peer.csv"
    ours.summary(data, "--no-checks")
    run = ours.best("predict", data, "-m", ours.model)
    peers.train(data, posterior)
    peer = peers.predict(data, posterior, scores)
    same = agreement.of_predictions(ours.output, scores)
    bench.against_peer("predict tall", peer, run, 4, 100 + precision_mb(TALL), same)


def threads(bench: Bench) -> None:
    for work in MAIN_WORKLOADS:
        one, two = (bench.ours.training(work.file(), "--no-checks", "--threads", count) for count in ("1", "2"))
        bench.against_self(f"{work.name}: one thread / two", one, two, at_least, 1.7)


def scaling(bench: Bench) -> None:
    for work in MAIN_WORKLOADS:
        whole, tenth = (bench.ours.training(part.file(), "--no-checks") for part in (work, work.first_tenth()))
        bench.against_self(f"{work.name}: all rows / a tenth", whole, tenth, at_most, 11)


def checks(bench: Bench) -> None:
    for work, target in ((TALL, 1.4), (WIDE, 1.6), (CLICKS, 1.4)):
        checked, bare = bench.ours.training(work.file()), bench.ours.training(work.file(), "--no-checks")
        bench.against_self(f"{work.name}: checks / --no-checks", checked, bare, at_most, target)


def expectation_propagation(bench: Bench) -> None:
    ep, laplace = (bench.ours.training(TALL.file(), "--no-checks", "--method", method) for method in ("ep", "laplace"))
    bench.against_self("tall: ep / laplace", ep, laplace, at_most, 10)


def start_up(bench: Bench) -> None:
    ours, one_row = bench.ours, bench.ours.scratch / "one-row.csv"
    one_row.write_text("".join(PIMA.read_text().splitlines(keepends=True)[:2]))
    for work, seconds, target in (
        ("train on pima", ours.median_seconds("train", PIMA, "-o", ours.model), 20),
        ("predict one row", ours.median_seconds("predict", one_row, "-m", ours.model), 10),
    ):
        bench.tables.add(START_UP, work, f"{1000 * seconds:.1f}", at_most(1000 * seconds, target))


def stan(bench: Bench) -> None:
    ours, data = bench.ours, bench.stan_data
    with data.open(newline="", encoding="utf-8-sig") as file:
        target = "--target", next(csv.reader(file))[-1].strip()
    runs = {method: ours.train(data, *target, "--method", method) for method in ("sample", "auto")}
    summaries = {
        method: ours.summary(data, *target, "--method", method, "--prior", f"normal(0,{STAN_PRIOR_SD})")
        for method in runs
    }
    peer = peers.stan(data, summaries["sample"], STAN_PRIOR_SD, ours.scratch)
    print(f"rstanarm {peer['version']}: least ESS {peer['ess']:.0f}, worst R-hat {peer['rhat']:.3f}", file=sys.stderr)

    wanted = dict(zip(peer["names"], zip(peer["mean"], peer["sd"], strict=True), strict=True))
    for method, run in runs.items():
        same = agreement.of_marginals(agreement.our_marginals(summaries[method]), wanted, agreement.SAMPLING_TOLERANCE)
        bench.against_peer(f"{method} {data.stem}", peer["seconds"], run, 100, None, same)
    found = agreement.our_marginals(summaries["sample"])
    header = f"{data.stem}, normal(0,{STAN_PRIOR_SD})", "Our mean", "Stan's mean", "Our sd", "Stan's sd"
    for name, (mean, sd) in found.items():
        stan_mean, stan_sd = wanted[name]
        bench.tables.add(header, name, *(f"{value:.4g}" for value in (mean, stan_mean, sd, stan_sd)))


ROWS: dict[str, Callable[[Bench], None]] = {
    "tall": partial(train, TALL, 5),
    "wide": partial(train, WIDE, 3),
    "clicks": partial(train, CLICKS, 5),
    "predict": predict,
    **{work.name: partial(train, work, 3) for work in TALL_VARIANTS},
    "threads": threads,
    "scaling": scaling,
    "startup": start_up,
    "checks": checks,
    "ep": expectation_propagation,
    "out-of-core": lambda bench: out_of_core(bench.ours, bench.tables),
    "search": lambda bench: search.measure(bench.ours, bench.tables),
    "stan": stan,
}
