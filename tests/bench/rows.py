"""What each row of the benchmark measures."""

import csv
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import agreement
import formats
import groups
import in_r
import outcomes
import peers
import search
import smooths
import studies
from agreement import Agreement
from ours import Argument, Ours, Run
from out_of_core import out_of_core
from tables import AGAINST_PEER, AGAINST_SELF, MANY_TERMS, Tables, duration
from workloads import CLICKS, LEVELS, TALL, TALL_VARIANTS, TERMS, WIDE, Workload

PIMA = Path(__file__).resolve().parents[2] / "data" / "pima.csv"
MAIN_WORKLOADS = (TALL, WIDE, CLICKS)
DERIVED = "y ~ . + log(abs(x0) + 1) + I(x1 / (x2^2 + 1)) + I(x3 > 0)"
STAN_PRIOR_SD = 10


@dataclass(frozen=True)
class Bench:
    ours: Ours
    tables: Tables
    stan_data: Path

    def against_peer(self, work: str, peer: float, run: Run, same: Agreement) -> None:
        speed = duration(peer), duration(run.seconds), f"{peer / run.seconds:.1f}"
        self.tables.add(AGAINST_PEER, work, *speed, f"{run.peak_bytes / 1e6:.0f}", run.stages, same)

    def against_self(self, comparison: str, first: list[Argument], second: list[Argument]) -> None:
        one, other = self.ours.in_turns(first, second)
        times = duration(one.seconds), duration(other.seconds)
        self.tables.add(AGAINST_SELF, comparison, *times, f"{one.seconds / other.seconds:.2f}")


def train(work: Workload, bench: Bench) -> None:
    data, posterior = work.file(), bench.ours.scratch / "peer.npz"
    fitted = agreement.our_marginals(bench.ours.summary(data, "--no-checks"))
    run = bench.ours.train(data, "--no-checks")
    peer = peers.train(data, posterior)
    tolerance = agreement.CATEGORICAL_TOLERANCE if work.levels else agreement.NUMERIC_TOLERANCE
    same = agreement.of_marginals(fitted, agreement.saved_marginals(posterior), tolerance)
    bench.against_peer(f"train {work.name}", peer, run, same)


def predict(bench: Bench) -> None:
    ours, data = bench.ours, TALL.file()
    posterior, scores = ours.scratch / "peer.npz", ours.scratch / "peer.csv"
    ours.summary(data, "--no-checks")
    run = ours.best("predict", data, "-m", ours.model)
    peers.train(data, posterior)
    peer = peers.predict(data, posterior, scores)
    same = agreement.of_predictions(ours.output, scores)
    bench.against_peer("predict tall", peer, run, same)


def threads(bench: Bench) -> None:
    for work in MAIN_WORKLOADS:
        one, two = (bench.ours.training(work.file(), "--no-checks", "--threads", count) for count in ("1", "2"))
        bench.against_self(f"{work.name}: one thread / two", one, two)


def scaling(bench: Bench) -> None:
    for work in MAIN_WORKLOADS:
        whole, tenth = (bench.ours.training(part.file(), "--no-checks") for part in (work, work.first_tenth()))
        bench.against_self(f"{work.name}: all rows / a tenth", whole, tenth)


def checks(bench: Bench) -> None:
    for work in MAIN_WORKLOADS:
        checked, bare = bench.ours.training(work.file()), bench.ours.training(work.file(), "--no-checks")
        bench.against_self(f"{work.name}: checks / --no-checks", checked, bare)


def diagnose(bench: Bench) -> None:
    ours = bench.ours
    for work in (TALL, CLICKS):
        ours.summary(work.file())
        bench.against_self(f"{work.name}: diagnose / train", ["diagnose", ours.model], ours.training(work.file()))


def derived(bench: Bench) -> None:
    plain = bench.ours.training(TALL.file(), "--no-checks")
    bench.against_self("tall: three derived variables / none", [*plain, "--formula", DERIVED], plain)


def expectation_propagation(bench: Bench) -> None:
    ep, laplace = (bench.ours.training(TALL.file(), "--no-checks", "--method", method) for method in ("ep", "laplace"))
    bench.against_self("tall: ep / laplace", ep, laplace)


def tenfold(bench: Bench) -> None:
    for work in (TALL, CLICKS):
        large, usual = (bench.ours.train(part.file(), "--no-checks") for part in (work.tenfold(), work))
        times = duration(large.seconds), duration(usual.seconds), f"{large.seconds / usual.seconds:.2f}"
        bench.tables.add(AGAINST_SELF, f"{work.name}: ten times the rows / the rows", *times)
        sizes = (f"{run.peak_bytes / 1e6:.0f} MB" for run in (large, usual))
        bench.tables.add(AGAINST_SELF, "the same in memory", *sizes, f"{large.peak_bytes / usual.peak_bytes:.2f}")


def imputations(bench: Bench) -> None:
    (few, first), (many, second) = studies.few_and_many_imputations(bench.ours)
    sizes = (f"{run.peak_bytes / 1e6:.0f} MB" for run in (second, first))
    ratio = f"{second.peak_bytes / first.peak_bytes:.2f}"
    bench.tables.add(AGAINST_SELF, f"memory of {many} imputations / of {few}", *sizes, ratio)


def start_up(bench: Bench) -> None:
    ours, one_row, empty = bench.ours, bench.ours.scratch / "one-row.csv", bench.ours.scratch / "empty"
    subprocess.run(["c++", "-O2", "-xc++", "-", "-o", empty], input=b"#include <iostream>\nint main() {}", check=True)
    cases: list[tuple[Path, str, list[Argument]]] = [
        (PIMA, "an empty C++ program", [empty]),
        (LEVELS.file(), "md5sum of the model", ["md5sum", ours.model]),
    ]
    for data, name, yardstick in cases:
        with data.open() as file:
            one_row.write_text(file.readline() + file.readline())
        ours.summary(data, "--no-checks")
        own, other = ours.medians([ours.program, "predict", one_row, "-m", ours.model], yardstick)
        times = (f"{1000 * seconds:.1f} ms" for seconds in (own, other))
        bench.tables.add(AGAINST_SELF, f"{data.stem}: predict one row / {name}", *times, f"{own / other:.2f}")


def terms(bench: Bench) -> None:
    ours = bench.ours
    bench.tables.add(MANY_TERMS, "train", duration(ours.train(TERMS.file()).seconds))
    bench.tables.add(MANY_TERMS, "evidence", duration(ours.best("evidence", ours.model).seconds))
    report = ours.best("report", "-m", ours.model, "-o", ours.scratch / "report.html")
    bench.tables.add(MANY_TERMS, "report", duration(report.seconds))


def scoring(bench: Bench) -> None:
    bench.ours.execute(bench.ours.program.parent / "tests" / "bench_scoring")
    header, *lines = (tuple(line.split("\t")) for line in bench.ours.output.read_text().splitlines())
    for line in lines:
        bench.tables.add(header, *line)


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
        bench.against_peer(f"{method} {data.stem}", peer["seconds"], run, same)
    found = agreement.our_marginals(summaries["sample"])
    header = f"{data.stem}, normal(0,{STAN_PRIOR_SD})", "Our mean", "Stan's mean", "Our sd", "Stan's sd"
    for name, (mean, sd) in found.items():
        stan_mean, stan_sd = wanted[name]
        bench.tables.add(header, name, *(f"{value:.4g}" for value in (mean, stan_mean, sd, stan_sd)))


ROWS: dict[str, Callable[[Bench], None]] = {
    "tall": partial(train, TALL),
    "wide": partial(train, WIDE),
    "clicks": partial(train, CLICKS),
    "predict": predict,
    "classes": lambda bench: bench.against_peer("train classes", *outcomes.classes(bench.ours)),
    "graded": lambda bench: bench.against_peer("train graded, with checks", *outcomes.graded(bench.ours)),
    **{work.name: partial(train, work) for work in TALL_VARIANTS},
    "stata": lambda bench: formats.stata(bench.ours, bench.tables),
    "threads": threads,
    "scaling": scaling,
    "startup": start_up,
    "terms": terms,
    "scoring": scoring,
    "tenfold": tenfold,
    "checks": checks,
    "diagnose": diagnose,
    "derived": derived,
    "ep": expectation_propagation,
    "out-of-core": lambda bench: out_of_core(bench.ours, bench.tables),
    "smooths": lambda bench: bench.against_peer("train three smooths, with checks", *smooths.measure(bench.ours)),
    "search": lambda bench: search.measure(bench.ours, bench.tables),
    "stan": stan,
    "r-glm": lambda bench: in_r.glm(bench.tables),
    "r-rstanarm": lambda bench: in_r.rstanarm(bench.tables, PIMA),
    "survey": lambda bench: bench.against_self("tall: a survey design / none", *studies.design_and_plain(bench.ours)),
    "svyglm": lambda bench: bench.against_peer("survey design, 200,000 rows", *studies.svyglm(bench.ours)),
    "smcfcs": lambda bench: bench.against_peer("impute titanic3", *studies.smcfcs(bench.ours)),
    "imputations": imputations,
    "ids": lambda bench: groups.ids(bench.ours, bench.tables),
    "verbagg": lambda bench: groups.verbagg(bench.ours, bench.tables),
    "toenail": lambda bench: groups.toenail(bench.ours, bench.tables),
    "slopes": lambda bench: groups.slopes(bench.ours, bench.tables),
    "ten-terms": lambda bench: groups.ten_terms(bench.ours, bench.tables),
    "toenail-slopes": lambda bench: groups.toenail_slopes(bench.ours, bench.tables),
    "ratings": lambda bench: groups.ratings(bench.ours, bench.tables),
    "nested": lambda bench: groups.nested(bench.ours, bench.tables),
    "crossed": lambda bench: groups.crossed(bench.ours, bench.tables),
}
