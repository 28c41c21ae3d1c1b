#!/usr/bin/env python3
"""Runs bayeslogit-mpi on 1, 2 and 3 ranks of this machine, and compares it with the single process.

usage: compare.py BUILD_FOLDER [UNITTEST_OPTION...]
"""

import gzip
import json
import math
import os
import random
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

BUILD = Path(sys.argv[1] if len(sys.argv) > 1 else "build").resolve()
TOLERANCE = 1e-5
HEADER = "x,z,site,y\n"
# Shared memory only, and no objection to a container's root or to more ranks than cores.
MPIRUN = ["mpirun", "--quiet", "--oversubscribe", "--allow-run-as-root", "--mca", "btl", "self,vader"]
MPIRUN += ["--mca", "btl_vader_single_copy_mechanism", "none", "--mca", "mpi_yield_when_idle", "1"]

Done = subprocess.CompletedProcess[str]


def rows(count: int, sites: list[str], seed: int) -> str:
    rng = random.Random(seed)
    lines = []
    for _ in range(count):
        x, z, site = rng.gauss(50 + seed, 10), rng.random(), rng.choice(sites)
        event = rng.random() < 1 / (1 + math.exp(5 - x / 10 + z - len(site) / 10))
        lines.append(f"{x:.3f},{'NA' if rng.random() < 0.02 else round(z, 3)},{site},{int(event)}\n")
    return "".join(lines)


def train(ranks: int | None, *words: str) -> Done:
    program = (
        [str(BUILD / "bayeslogit")] if ranks is None else [*MPIRUN, "-n", str(ranks), str(BUILD / "bayeslogit-mpi")]
    )
    command = [*program, "train", *words]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300, check=False)


class Ranks(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, Path.cwd())
        os.chdir(folder.name)
        Path("part-0.csv").write_text(HEADER + rows(3000, ["a", "bb", "ccc"], 0))
        Path("part-1.csv").write_text(HEADER)
        Path("part-2.csv").write_text(HEADER + rows(150, ["a", "only here"], 2))
        Path("part-3.csv").write_text("")

    def assert_close(self, found: Any, wanted: Any, where: str) -> None:
        if isinstance(wanted, dict):
            self.assertEqual(list(found), list(wanted), where)
            for key in wanted.keys() - {"iterations"}:
                self.assert_close(found[key], wanted[key], f"{where}/{key}")
        elif isinstance(wanted, list):
            for index, (one, other) in enumerate(zip(found, wanted, strict=True)):
                self.assert_close(one, other, f"{where}/{index}")
        elif isinstance(wanted, float):
            self.assertAlmostEqual(found, wanted, delta=TOLERANCE * max(abs(wanted), 1), msg=where)
        else:
            self.assertEqual(found, wanted, where)

    def assert_same_model(self, ranks: int, pattern: str, *flags: str) -> None:
        files = sorted(map(str, Path().glob(pattern)))
        single = train(None, *files, *flags, "--json", "-o", "single.json")
        shared = train(ranks, pattern, *flags, "--json", "-o", "shared.json")
        # A note may repeat the command.
        output, notes = (text.replace("shared.json", "single.json") for text in (shared.stdout, shared.stderr))
        self.assertEqual((single.returncode, shared.returncode, notes), (0, 0, single.stderr))
        found, wanted = json.loads(output), json.loads(single.stdout)
        self.assert_close(found, wanted, "output")
        for one, other in zip(found["coefficients"], wanted["coefficients"], strict=True):
            for figure in ("mean", "sd"):
                self.assertAlmostEqual(one[figure], other[figure], delta=TOLERANCE * other["sd"], msg=one["name"])
        self.assertAlmostEqual(found["log_evidence"], wanted["log_evidence"], delta=TOLERANCE)
        saved = [json.loads(Path(name).read_text())["model"] for name in ("shared.json", "single.json")]
        self.assert_close(saved[0], saved[1], "model")

    def assert_refused(self, done: Done, status: int, *phrases: str) -> None:
        self.assertEqual((done.returncode, done.stdout, done.stderr.count("error:")), (status, "", 1), done.stderr)
        for phrase in phrases:
            self.assertIn(phrase, done.stderr)
        self.assertFalse(Path("bayeslogit-model.json").exists())

    def test_uneven_and_empty_shards_with_a_level_that_only_one_has(self) -> None:
        for ranks in (1, 2, 3):
            with self.subTest(ranks=ranks):
                self.assert_same_model(ranks, "part-*.csv")
                self.assertIn("only here", Path("shared.json").read_text())

    def test_ep_with_a_spline_from_disk(self) -> None:
        self.assert_same_model(3, "part-*.csv", "--method", "ep", "-f", "y ~ spline(x) + z*site", "--memory", "8K")

    def test_grades_and_classes_of_which_one_is_on_one_rank_only(self) -> None:
        self.assert_same_model(3, "part-*.csv", "-t", "site", "--family", "multinomial")
        self.assert_same_model(3, "part-*.csv", "-t", "site", "--family", "ordinal", "--order", "a,bb,only here,ccc")

    def test_a_default_fit_that_widens_its_prior_and_goes_on_past_laplace(self) -> None:
        rng = random.Random(6)
        values = [rng.gauss(0, 1) for _ in range(300)]
        lines = [f"{x:.3f},{rng.random():.3f},{int(6 * x > rng.gauss(0, 1.7))}\n" for x in values]
        Path("steep.csv").write_text("x,z,y\n" + "".join(lines))
        self.assert_same_model(3, "steep.csv")
        model = json.loads(Path("shared.json").read_text())["model"]
        self.assertNotEqual(model["method"], "laplace")
        self.assertGreater(model["prior"]["widening"], 2)

    def test_sampling(self) -> None:
        self.assert_same_model(2, "part-2.csv", "--method", "sample")

    def test_byte_ranges_of_one_file_with_quoted_line_breaks(self) -> None:
        Path("one.csv").write_text(HEADER + rows(500, ["a", '"b' + "\n1,1,a,1" * 20 + '"'], 3))
        self.assert_same_model(3, "one.csv")

    def test_derived_variables_a_subset_and_a_code_for_missing(self) -> None:
        formula = "y ~ log(z + 1) + bins(x, 45, 55) + spline(x / 10, 5)"
        self.assert_same_model(3, "part-*.csv", "-f", formula, "--subset", 'site != "bb"', "--na", "z=0.5")

    def test_rules_that_only_the_whole_file_settles(self) -> None:
        rng = random.Random(5)
        counts = [(rng.randrange(8), rng.randrange(8, 30)) for _ in range(400)]
        lines = [
            f"{1 + n // 20:02}/03/2023,{99 if n in (3, 390) else n % 6},{k / m:.3f},{m - k},{m}\n"
            for n, (k, m) in enumerate(counts)
        ]
        total = f"Total,,,,{sum(m for _, m in counts)}\n"
        Path("one.csv").write_text("day,visits,share,alive,n\n" + "".join(lines) + total)
        flags = ("-t", "share", "--trials", "n", "--numeric", "day")
        self.assert_same_model(3, "one.csv", *flags)
        notes = train(3, "one.csv", *flags).stderr
        for phrase in ("'Total'", "proportions", "the non-events", "visits=99", "days since"):
            self.assertIn(phrase, notes)

    def test_ranks_without_rows(self) -> None:
        Path("one.gz").write_bytes(gzip.compress(Path("part-0.csv").read_bytes()))
        self.assert_same_model(3, "one.gz")

    def test_an_error_on_the_last_rank(self) -> None:
        Path("bad.csv").write_text(HEADER + rows(900, ["a", "b"], 4) + "1,2\n")
        self.assert_refused(train(3, "bad.csv"), 1, "bad.csv, line 902 has 2 cells", "Rank 2")

    def test_an_error_on_the_first_rank(self) -> None:
        self.assert_refused(train(2, "part-*.csv", "-o", "absent/model.json"), 1, "cannot write absent/model.json")

    def test_an_error_on_all_ranks(self) -> None:
        self.assert_refused(train(3, "part-*.csv", "--target", "yy"), 2, "'yy'")
        self.assert_refused(train(2, "-"), 2, "standard input is a pipe")
        self.assert_refused(
            train(2, "part-*.csv", "--formula", "y ~ (1|site)"), 2, "group terms cannot be fitted under MPI"
        )

    def test_the_ordinary_program_does_not_link_mpi(self) -> None:
        self.assertIn(b"libmpi", (BUILD / "bayeslogit-mpi").read_bytes())
        self.assertNotIn(b"libmpi", (BUILD / "bayeslogit").read_bytes())


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[2:])
