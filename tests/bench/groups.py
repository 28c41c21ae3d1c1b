"""The benchmark's rows for group terms."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

import peers
from ours import Ours
from tables import Tables, duration
from workloads import CACHE, OUTCOME, Workload, draw_outcomes

TOENAIL = Path(__file__).resolve().parents[2] / "data" / "toenail.csv"
PEER_SCRIPT = peers.HERE / "peer_groups.R"
AGAINST_R = ("Work", "Peer", "Its fit", "Ours", "Ratio", "Peak MB", "Our sds", "Its sds")
AT_SCALE = ("Work", "With groups", "Without", "Ratio", "Peak MB", "sd (true 0.7)")
AFTER_TRAINING = ("Work", "train", "evidence", "report", "train under cloglog")
TRUE_SD = 0.7


def grouped_table(work: Workload) -> pl.DataFrame:
    """Numeric columns, and two random intercepts whose levels have lognormal sizes."""
    rng = np.random.default_rng(work.rows + work.levels[0])
    values = rng.standard_normal((work.rows, work.numeric))
    log_odds = work.intercept + values @ (0.3 * rng.standard_normal(work.numeric))
    table = pl.DataFrame(values, schema=[f"x{j}" for j in range(work.numeric)])
    sizes = [rng.lognormal(size=count) for count in work.levels]
    inner, outer = (rng.choice(size.size, work.rows, p=size / size.sum()) for size in sizes)
    if work.name == "nested":
        outer = inner % work.levels[1]
    for name, codes, count in zip("ab", (inner, outer), work.levels, strict=True):
        log_odds += TRUE_SD * rng.standard_normal(count)[codes]
        table = table.with_columns((name + pl.Series(codes).cast(pl.String)).alias(name))
    return table.with_columns(pl.Series(OUTCOME, draw_outcomes(rng, log_odds)))


NESTED = Workload("nested", grouped_table, rows=200_000, numeric=5, intercept=-1.0, levels=(40_000, 1000))
CROSSED = replace(NESTED, name="crossed", rows=100_000, levels=(4000, 1000))
IDS = replace(NESTED, name="ids", rows=2_000_000, levels=(200_000, 100))
FIXED_EFFECTS = "y ~ x0 + x1 + x2 + x3 + x4"
WITH_GROUPS = FIXED_EFFECTS + " + (1|a) + (1|b)"


def panel_table(work: Workload) -> pl.DataFrame:
    """People with their own intercept and slope of x0, and a small crossed term for each further count of levels."""
    rng = np.random.default_rng(work.rows + len(work.levels))
    values = rng.standard_normal((work.rows, work.numeric))
    person = np.arange(work.rows) % work.levels[0]
    intercepts, slopes = rng.standard_normal((2, work.levels[0]))[:, person]
    latent = intercepts + (0.7 + 0.4 * slopes) * values[:, 0] + rng.logistic(size=work.rows)
    table = pl.DataFrame(values, schema=[f"x{j}" for j in range(work.numeric)]).with_columns(person=person)
    for j, count in enumerate(work.levels[1:]):
        codes = rng.integers(count, size=work.rows)
        latent += 0.3 * rng.standard_normal(count)[codes]
        table = table.with_columns(pl.Series(f"t{j}", codes))
    cuts = [-1.3, 0, 1.3] if work.name == "ratings" else [0.0]
    return table.with_columns(pl.Series(OUTCOME, np.digitize(latent, cuts)))


SLOPES = Workload("slopes", panel_table, rows=1000, numeric=3, intercept=0, levels=(30,))
TEN_TERMS = replace(SLOPES, name="ten-terms", levels=(20, *[8] * 10))
RATINGS = replace(SLOPES, name="ratings", rows=30_000, levels=(3000,))


def poll_table(work: Workload) -> pl.DataFrame:
    """A poll for post-stratification: respondents of uneven strata, with a vote share and a region for each state."""
    rng = np.random.default_rng(work.rows)
    names = "state", "eth", "educ", "age"
    sizes = [rng.lognormal(size=count) for count in work.levels]
    state, eth, educ, age = codes = [rng.choice(size.size, work.rows, p=size / size.sum()) for size in sizes]
    male = rng.integers(2, size=work.rows)
    vote, region = rng.uniform(0.3, 0.7, work.levels[0])[state], state % 5
    log_odds = work.intercept + 0.3 * male + 2 * vote + 0.05 * region
    for sd, *columns in (0.15, state), (0.3, eth), (0.3, educ), (0.1, male, eth), (0.2, educ, age), (0.05, educ, eth):
        log_odds += sd * rng.standard_normal([column.max() + 1 for column in columns])[tuple(columns)]
    table = pl.DataFrame({"male": male, "vote": vote, OUTCOME: draw_outcomes(rng, log_odds)})
    labelled = zip((*names, "region"), (*codes, region), strict=True)
    return table.with_columns((name + pl.Series(column).cast(pl.String)).alias(name) for name, column in labelled)


POLL = Workload("poll", poll_table, rows=60_000, numeric=1, intercept=-1.4, levels=(50, 4, 5, 6))


def against_r(ours: Ours, tables: Tables, data: Path, formula: str, peer: str, *flags: str) -> None:
    """Ours is the whole command with its checks. The sds are shown and not compared, as the priors differ."""
    groups = ours.summary(data, "-f", formula, *flags)["groups"]
    groups = [group for group in groups if "|" not in group["name"]][:2]
    run = ours.train(data, "-f", formula, *flags)
    answer = ours.scratch / "peer.json"
    peers.output_of("Rscript", PEER_SCRIPT, peer, data, formula, answer)
    found = json.loads(answer.read_text())
    ratio = found["seconds"] / run.seconds
    speed = duration(found["seconds"]), duration(run.seconds), f"{ratio:.1f}"
    our_sds = ", ".join(f"{group['mean']:.3f}" for group in groups)
    its_sds = ", ".join(f"{found['sds'][group['name'][3:-1]]:.3f}" for group in groups)
    tables.add(AGAINST_R, data.stem, peer, *speed, f"{run.peak_bytes / 1e6:.0f}", our_sds, its_sds)


def study(ours: Ours, tables: Tables, data: Path, formula: str, peer: str, *flags: str) -> None:
    """Also times the commands that refit the model, and the slowest link."""
    against_r(ours, tables, data, formula, peer, *flags)
    runs = [ours.train(data, "-f", formula, *flags), ours.once("evidence", ours.model)]
    runs.append(ours.once("report", "-m", ours.model, "-o", ours.scratch / "report.html"))
    runs.append(ours.train(data, "-f", formula, *flags, "--link", "cloglog"))
    tables.add(AFTER_TRAINING, data.name, *(duration(run.seconds) for run in runs))


def slopes(ours: Ours, tables: Tables) -> None:
    study(ours, tables, SLOPES.file(), "y ~ x0 + x1 + x2 + (x0 + x1 + x2|person)", "glmmTMB")


def ten_terms(ours: Ours, tables: Tables) -> None:
    study(ours, tables, TEN_TERMS.file(), "y ~ x0 + x1" + "".join(f" + (1|t{j})" for j in range(10)), "glmmTMB")


def poll(ours: Ours, tables: Tables) -> None:
    terms = "state", "eth", "educ", "male:eth", "educ:age", "educ:eth"
    study(ours, tables, POLL.file(), "y ~ male + vote + region" + "".join(f" + (1|{t})" for t in terms), "glmmTMB")


def ratings(ours: Ours, tables: Tables) -> None:
    study(ours, tables, RATINGS.file(), "y ~ x0 + x1 + x2 + (1|person)", "clmm", "--family", "ordinal")


def toenail_slopes(ours: Ours, tables: Tables) -> None:
    study(ours, tables, TOENAIL, "outcome ~ treatment*time + (1 + time|patientID)", "glmmTMB")


def verbagg(ours: Ours, tables: Tables) -> None:
    data = CACHE / "verbagg.csv"
    peers.output_of("Rscript", PEER_SCRIPT, "verbagg", data)
    against_r(ours, tables, data, "r2 ~ Anger + Gender + btype + situ + (1|id) + (1|item)", "glmmTMB")


def toenail(ours: Ours, tables: Tables) -> None:
    flags = "--positive", "moderate or severe", "--method", "sample"
    against_r(ours, tables, TOENAIL, "outcome ~ treatment*time + (1|patientID)", "stan_glmer", *flags)


def nested(ours: Ours, tables: Tables) -> None:
    against_r(ours, tables, NESTED.file(), WITH_GROUPS, "glmmTMB")


def crossed(ours: Ours, tables: Tables) -> None:
    against_r(ours, tables, CROSSED.file(), WITH_GROUPS, "glmmTMB")


def ids(ours: Ours, tables: Tables) -> None:
    data = IDS.file()
    flat, grouped = ours.train(data, "-f", FIXED_EFFECTS), ours.train(data, "-f", WITH_GROUPS, "--json")
    sd = json.loads(ours.output.read_text())["groups"][0]["mean"]
    ratio, peak_mb = grouped.seconds / flat.seconds, grouped.peak_bytes / 1e6
    speed = duration(grouped.seconds), duration(flat.seconds), f"{ratio:.0f}"
    tables.add(AT_SCALE, "ids", *speed, f"{peak_mb:.0f}", f"{sd:.4f}")
    tables.disagrees |= abs(sd - TRUE_SD) > 0.015
