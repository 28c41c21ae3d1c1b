"""Times a peer's pipeline stage by stage."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


class Stages:
    """Keeps each stage's best time, which favours the peer over our whole-process time."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    def run(self, name: str, work: Callable[[], T]) -> T:
        """Runs `work` twice. Alternative ways to do a stage share a name, and the fastest counts."""
        for _ in range(2):
            start = time.perf_counter()
            result = work()
            elapsed = time.perf_counter() - start
            self.seconds[name] = min(elapsed, self.seconds.get(name, elapsed))
        return result
