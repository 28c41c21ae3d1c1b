"""Times bayeslogit beside its peers, and checks that their answers agree.

Our time is a whole process, the best of three, or of five where we are compared with ourselves. A peer's leaves
out its start-up, and in Python adds up each stage's best of two. The rows that train a large table do all
that twice, in turns, and keep the best of each. The data files take 3 GB of the cache folder.
Each row's results go to standard error as it ends, and the whole tables go to standard output after the last.
The exit status is 1 if a row fails or disagrees with its peer.
"""

import argparse
import subprocess
import sys
import tempfile
import time
import traceback
from functools import partial
from pathlib import Path

import peers
import sampling
from ours import Ours
from rows import AGAINST_R, BY_DEFAULT, BY_NAME, NEED_R, ROWS, Measure
from tables import Tables
from workloads import CACHE


def list_of_rows() -> str:
    sections = {
        "rows that run by default": BY_DEFAULT,
        "further rows that 'all' runs, which need R": AGAINST_R,
        "rows that run only when they are named": BY_NAME,
    }
    return "\n\n".join(
        "\n".join([f"{title}:", *(f"  {name:16}{about}" for name, (_, about) in rows.items())])
        for title, rows in sections.items()
    )


def parse_arguments() -> tuple[Path, dict[str, Measure]]:
    """Returns the program and the rows to run."""
    parser = argparse.ArgumentParser(
        "./dev bench", description=__doc__, epilog=list_of_rows(), formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help="a row from the lists below, or 'all'")
    parser.add_argument("--program", type=Path, required=True, help="the build to time; ./dev passes its own")
    parser.add_argument(
        "--stan-data", type=Path, metavar="CSV", help="run stan on this file; its last column is the outcome"
    )
    parser.add_argument("--needs-r", action="store_true", help=argparse.SUPPRESS)  # ./dev asks, to install R
    arguments = parser.parse_intermixed_args()
    names = [name for word in arguments.rows for name in (BY_DEFAULT | AGAINST_R if word == "all" else [word])]
    if unknown := [name for name in names if name not in ROWS]:
        parser.error(f"no row is named {unknown[0]}; choose from all, {', '.join(ROWS)}")
    chosen = {name: ROWS[name][0] for name in names}
    if arguments.stan_data:
        chosen["stan"] = partial(sampling.stan, data=arguments.stan_data)
    if arguments.needs_r:
        print("yes" if NEED_R & chosen.keys() else "no")
        sys.exit()
    return arguments.program.resolve(), chosen or {name: measure for name, (measure, _) in BY_DEFAULT.items()}


def run_row(name: str, measure: Measure, ours: Ours, tables: Tables) -> bool:
    """Reports a failure and carries on, so that one row does not cost the others' results."""
    print(f"Running {name}", file=sys.stderr)
    own, start, failure = Tables(), time.perf_counter(), ""
    try:
        measure(ours, own)
    except subprocess.CalledProcessError as error:
        failure = f"{' '.join(map(str, error.cmd))} ended with status {error.returncode}\n{error.stderr}"
    except Exception:
        failure = traceback.format_exc()
    ending = f"failed: {failure}" if failure else f"took {time.perf_counter() - start:.0f} s"
    print(f"{own}\n{name} {ending}\n", file=sys.stderr)
    tables.extend(own)
    return not failure and not own.disagrees


def main() -> int:
    program, rows = parse_arguments()
    print(peers.describe_machine(), flush=True)
    CACHE.mkdir(parents=True, exist_ok=True)
    tables = Tables()
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        ours = Ours(program, Path(scratch))
        failed = [name for name, measure in rows.items() if not run_row(name, measure, ours, tables)]
    print(tables, flush=True)
    if failed:
        print(f"These rows failed or disagree with their peers: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
