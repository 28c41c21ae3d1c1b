# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators
"""What the installed package links. These tests need a wheel, and fail on a module from the build folder."""

import re
import subprocess
from pathlib import Path

from bayeslogit import _core

MODULE = Path(_core.__file__).resolve()
# These come with any Linux that runs Python, and the manylinux policy lets a wheel rely on them.
SYSTEM = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z))\.so")


def output_of(*words):
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout


def test_the_loader_finds_every_other_library_inside_the_package():
    found = dict(re.findall(r"(\S+) => (.+?)(?: \(0x.*)?$", output_of("ldd", MODULE), re.MULTILINE))
    carried = {name: Path(path).resolve() for name, path in found.items() if not SYSTEM.match(name)}
    assert {name.partition(".")[0] for name in carried} == {"libfmt", "libutf8proc", "libxxhash"}
    assert {path.parent for path in carried.values()} == {MODULE.parent / "libs"}


def test_no_path_of_the_building_machine_is_searched():
    assert re.findall(r"\((?:RPATH|RUNPATH)\).*\[(.*)\]", output_of("readelf", "-d", MODULE)) == ["$ORIGIN/libs"]
