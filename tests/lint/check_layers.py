#!/usr/bin/env python3
"""Checks the library's layers against the table of folders in docs/architecture.md.

A folder may include only those above it in the table, holds a limited number of files, and leaves the spelling of
command-line flags to the front ends.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = ROOT / "lib" / "bayeslogit"
MOST_FILES = 28
INCLUDE = re.compile(r'#include "bayeslogit/(.+)"')
FLAG_IN_TEXT = re.compile(r'"[^"]*(?<![\w-])--[a-z]{2}')
OPTION_NAMED = re.compile(r'\bOption(?: \w+)?\{"([^"]+)"')
OPTION_TABLE = (LIBRARY / "analysis" / "options" / "table.cpp").read_text(encoding="utf-8")


def layers() -> list[str]:
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    return re.findall(r"^\| `([\w/]+)/` \|", page, re.MULTILINE)


def layer_of(path: Path, order: list[str]) -> str | None:
    return next((str(folder) for folder in path.parents if str(folder) in order), None)


def faults_in(source: Path, order: list[str]) -> Iterator[str]:
    folder = layer_of(source.relative_to(LIBRARY), order)
    if source.parent != LIBRARY and folder is None:
        yield f"{source}: docs/architecture.md does not list its folder"
        return
    # The public headers at the top include only those of the first folder, which is public too.
    allowed = order[: order.index(folder) + 1] if folder else order[:1]
    for number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), 1):
        included = INCLUDE.match(line)
        if included and layer_of(Path(included[1]), order) not in [*allowed, None]:
            yield f"{source}:{number}: {folder} may not include {included[1]}, which comes after it"
        if "output" not in allowed and folder != "analysis/options" and FLAG_IN_TEXT.search(line):
            yield f"{source}:{number}: name the flag with an Option argument, so that each front end can word it"
        for name in OPTION_NAMED.findall(line):
            if f'("{name}",' not in OPTION_TABLE:
                yield f"{source}:{number}: the table of options has no {name}"


def main() -> int:
    order = layers()
    sources = sorted(LIBRARY.rglob("*.[ch]pp"))
    faults = [fault for source in sources for fault in faults_in(source, order)]
    sizes = Counter(source.parent for source in sources)
    faults += [f"{folder}: {count} files; split it by subject" for folder, count in sizes.items() if count > MOST_FILES]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
