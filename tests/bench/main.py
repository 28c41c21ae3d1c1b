"""Times bayeslogit beside its peers, and checks that their answers agree.

rows (by default all before out-of-core; the rest need 13 GB of memory or R):
  tall wide clicks   train --no-checks against polars with scikit-learn or glum
  predict            predict on tall against polars with numpy
  classes            --family multinomial --no-checks against polars with scikit-learn
  digits crlf quoted sorted rare
                     tall with 17-digit numbers, CRLF, quoted cells, sorted by outcome, 1% events
  stata              reading tall from a Stata file, against the bare parse of the ReadStat library
  threads            one thread against two
  scaling            all rows against a tenth
  startup            predict on one row, against an empty program and against md5sum of a large model
  terms              train, evidence and report on 5,000 rows of 200 columns
  scoring            one row through the C++ interface, against a dot product
  checks             train against train --no-checks
  diagnose           diagnose against train, on tall and clicks
  derived            tall with three derived variables, against tall as it is
  ep                 --method ep against laplace on tall
  ids                group terms with 200,000 levels, against the same model without them
  survey             tall with weights, strata and 2,000 clusters, against tall as it is
  imputations        the memory of --missing multiple with many imputations, against that with few
  out-of-core        10M x 50 under --memory 256M, against the same in memory
  tenfold            the time and memory of tall and clicks with ten times the rows
  graded             --family ordinal, with its checks, against the clm of R's package ordinal
  svyglm smcfcs      a survey design and --missing multiple, against R's packages survey and smcfcs
  smooths            three terms s(x) on a million rows, against the bam of R's package mgcv
  search             evidence --search against a loop over R's glm.fit, by the model
  stan               --method sample and auto against rstanarm's stan_glm, bridge_sampler and loo
  r-glm r-rstanarm   the R package against glm on a million rows, and with loo against rstanarm on pima
  verbagg nested crossed
                     group terms against glmmTMB
  slopes ten-terms toenail-slopes ratings
                     ordinary studies against glmmTMB or clmm, and then evidence, report and the cloglog link
  toenail            group terms under --method sample, against rstanarm's stan_glmer

Our time is a whole process, the best of three, or of seven where we are compared with ourselves. A peer's leaves
out its start-up, and in Python adds up each stage's best of two. The data files take 4 GB of the cache folder.
The exit status is 1 if a row fails or disagrees with its peer.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import peers
from ours import Ours
from rows import PIMA, ROWS, Bench
from tables import Tables
from workloads import CACHE

IN_R = "r-glm", "r-rstanarm"
WITH_GROUPS = "verbagg", "nested", "crossed", "toenail", "slopes", "ten-terms", "toenail-slopes", "ratings"
ON_REQUEST = "out-of-core", "tenfold", "graded", "svyglm", "smcfcs", "smooths", "search", "stan", *IN_R, *WITH_GROUPS


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("./dev bench", description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW")
    parser.add_argument("--program", type=Path, required=True, help="the build to time; ./dev passes its own")
    parser.add_argument(
        "--stan-data", type=Path, metavar="CSV", help="run stan on this file; its last column is the outcome"
    )
    arguments = parser.parse_intermixed_args()
    if unknown := [name for name in arguments.rows if name not in ROWS]:
        parser.error(f"no row is named {unknown[0]}; choose from {', '.join(ROWS)}")
    if arguments.stan_data and "stan" not in arguments.rows:
        arguments.rows.append("stan")
    return arguments


def run_row(name: str, bench: Bench) -> bool:
    """Reports a failure and carries on, so that one row does not cost the others' results."""
    print(f"Running {name}", file=sys.stderr)
    try:
        ROWS[name](bench)
    except subprocess.CalledProcessError as error:
        print(f"{name} failed with status {error.returncode}: {' '.join(map(str, error.cmd))}", file=sys.stderr)
        print(error.stderr, file=sys.stderr)
    except (OSError, ValueError) as error:
        print(f"{name} failed: {error}", file=sys.stderr)
    else:
        return True
    return False


def main() -> int:
    arguments = parse_arguments()
    print(peers.describe_machine(), flush=True)
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        bench = Bench(Ours(arguments.program.resolve(), Path(scratch)), Tables(), arguments.stan_data or PIMA)
        finished = [
            run_row(name, bench) for name in arguments.rows or [name for name in ROWS if name not in ON_REQUEST]
        ]
    print(bench.tables)
    return 0 if all(finished) and not bench.tables.disagrees else 1


if __name__ == "__main__":
    sys.exit(main())
