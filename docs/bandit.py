"""Thompson sampling against the greedy choice, among ads whose click rates are unknown: bandit.py PROGRAM."""

import csv
import random
import statistics
import subprocess
import sys
import tempfile

RATES = {"a": 0.03, "b": 0.04, "c": 0.05, "d": 0.06, "e": 0.08}
ROUNDS, VIEWS, RUNS = 80, 500, 20


def lost_clicks(column: str, seed: int, folder: str) -> float:
    """Shows the ad whose `column` is highest, round by round. Returns the clicks lost against the best ad."""
    world = random.Random(seed)

    def bayeslogit(*words: str, table: str) -> list[str]:
        model = ["-o" if words[0] == "train" else "-m", f"{folder}/model.json"]
        return subprocess.check_output(
            [sys.argv[1], *words, *model, "-q"], input=table, text=True, stderr=subprocess.DEVNULL
        ).splitlines()

    def show(ads: list[str], views: int) -> str:
        rows = (f"{ad},{views},{sum(world.random() < RATES[ad] for _ in range(views))}\n" for ad in ads)
        return "ad,views,clicks\n" + "".join(rows)

    bayeslogit("train", "-", "-t", "clicks", "--trials", "views", table=show(list(RATES), 20))
    lost = 0.0
    for step in range(ROUNDS):
        draw = ["--draws", "1", "--seed", str(ROUNDS * seed + step)]
        scored = csv.DictReader(bayeslogit("predict", "--keep", "ad", *draw, table="\n".join(["ad", *RATES, ""])))
        ad = max(scored, key=lambda row: float(row[column]))["ad"]
        bayeslogit("update", "-", "--allow-repeat", table=show([ad], VIEWS))
        lost += VIEWS * (max(RATES.values()) - RATES[ad])
    return lost


with tempfile.TemporaryDirectory() as scratch:
    for name, choice in (("greedy", "p"), ("Thompson", "draw_1")):
        losses = [lost_clicks(choice, run, scratch) for run in range(RUNS)]
        error = statistics.stdev(losses) / RUNS**0.5
        print(f"{name}: {statistics.mean(losses):.0f} clicks lost (se {error:.0f}), at worst {max(losses):.0f}")
