# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators
"""The GIL, Ctrl-C, and the end of the interpreter."""

import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from bayeslogit import BayesianLogisticRegression as Model
from bayeslogit import _core
from numpy.testing import assert_array_equal


def test_another_thread_runs_during_a_fit_and_can_interrupt_it(arrays, monkeypatch):
    model = Model(threads=2).fit(*arrays)
    before = model.coef_
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(3000, 300)), rng.integers(2, size=3000)  # slow to sample
    train, finished = _core.run, threading.Event()
    returned: list[object] = []

    def interrupt():
        if not finished.wait(0.3):  # by when the library is past the columns, which call back into Python
            signal.raise_signal(signal.SIGINT)

    def watched_train(*arguments):
        threading.Thread(target=interrupt).start()
        try:
            returned.extend(map(train, *([argument] for argument in arguments)))  # no signal is handled in between
        finally:
            finished.set()

    monkeypatch.setattr(_core, "run", watched_train)
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            model.set_params(method="sample").fit(X, y)
    finally:
        signal.signal(signal.SIGINT, usual)
    assert returned == []
    assert model.coef_ is before
    assert model.n_features_in_ == 3


def test_threads_share_a_model_and_it_keeps_no_rows(arrays):
    X, y = arrays
    references = sys.getrefcount(X)
    model = Model().fit(X, y)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(model.predict_proba, [X] * 8))
    assert_array_equal(results, [model.predict_proba(X)] * 8)
    assert sys.getrefcount(X) == references


DAEMONS = """
import atexit, threading, time
atexit.register(lambda: print(Model().fit(X[:50, :2], y[:50]).coef_.shape))  # runs after the package's own handler
import numpy as np
from bayeslogit import BayesianLogisticRegression as Model

class SlowToFinalise:
    def __del__(self, sleep=time.sleep):
        sleep(0.3)  # so that the threads ask for the GIL during finalisation

def repeat(model, X):
    while True:
        model.fit(X, y).predict_proba(X)

slow = SlowToFinalise()
rng = np.random.default_rng(1)
X, y = rng.normal(size=(3000, 300)), rng.integers(2, size=3000)
threading.Thread(target=repeat, args=(Model(method="sample", threads=2), X), daemon=True).start()
threading.Thread(target=repeat, args=(Model(threads=1), X[:, :2]), daemon=True).start()
time.sleep(0.4)
"""


def test_the_interpreter_exits_quietly_while_daemon_threads_fit():
    done = subprocess.run([sys.executable, "-W", "ignore", "-c", DAEMONS], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, "(1, 2)\n", "")
