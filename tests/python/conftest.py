# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def arrays():
    rng = np.random.default_rng(1)
    X = rng.normal([0, 3, -1], [1, 2, 0.5], (1500, 3))
    log_odds = 1 + X[:, 0] - X[:, 1] / 2
    return X, (log_odds > rng.logistic(size=len(X))).astype(int)


@pytest.fixture
def births():
    frame = pd.read_csv(ROOT / "data/birthwt.csv").drop(columns="bwt")
    return frame.drop(columns="low").astype({"race": "category"}), frame["low"]


@pytest.fixture
def penguins():
    return pd.read_csv(ROOT / "data/penguins.csv")


@pytest.fixture
def housing():
    frame = pd.read_csv(ROOT / "data/housing.csv")
    return frame[["Infl", "Type", "Cont"]], frame["Sat"], frame["Freq"]


@pytest.fixture
def infert():
    frame = pd.read_csv(ROOT / "data/infert.csv")
    return frame[["spontaneous", "induced", "stratum"]], frame["case"]


@pytest.fixture
def clinics():
    """Twenty clinics that differ in their intercepts, with 30 rows each."""
    rng = np.random.default_rng(2)
    clinic, x = np.repeat(np.arange(20), 30), rng.normal(size=600)
    y = 0.8 * x + rng.normal(size=20)[clinic] > rng.logistic(size=600)
    return pd.DataFrame({"x": x, "clinic": [f"c{c}" for c in clinic]}), pd.Series(y.astype(int), name="y")


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Runs the program in a new folder, which becomes the test's own, and returns its output."""
    path = Path(os.environ.get("BAYESLOGIT_PROGRAM", ROOT / "build/bayeslogit")).absolute()
    monkeypatch.chdir(tmp_path)

    def run(*words):
        done = subprocess.run([path, *words], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
