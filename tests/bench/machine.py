"""Prints the hardware, and the libraries as the peers load them."""

import os
import platform
import re
from pathlib import Path

import glum
import numpy
import polars
import sklearn
from threadpoolctl import threadpool_info


def processor() -> str:
    fields = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    details = [f"{key} {fields[key]}" for key in ("cpu family", "model", "CPU part") if key in fields]
    flags = (fields.get("flags") or fields.get("Features") or "").split()
    vectors = [name for name in ("avx2", "avx512f", "asimd", "sve") if name in flags]
    return f"{fields.get('model name', platform.machine())} ({', '.join(details + vectors)})"


def main() -> None:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    print(f"Hardware: {processor()}, {len(os.sched_getaffinity(0))} cores, {memory:.0f} GiB")
    libraries = [f"{module.__name__} {module.__version__}" for module in (polars, numpy, sklearn, glum)]
    libraries += [
        f"{pool['internal_api']} {pool['version']} ({pool.get('architecture', 'own')} kernels, "
        f"{pool['num_threads']} threads)"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    ]
    print(f"Peers: {', '.join(libraries)}")


if __name__ == "__main__":
    main()
