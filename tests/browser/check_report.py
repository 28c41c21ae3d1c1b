#!/usr/bin/env python3
"""Opens reports in headless browsers, at a desk's width and a phone's, and checks what a reader would see.

It also prints each report on A4, copies a table, and opens each saved figure on its own. Tables on the phone and
printed pages are checked in several fonts, since a reader gets whichever the system has.

usage: check_report.py PATH/TO/bayeslogit [chromium] [firefox]
"""

import csv
import re
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

from chromium import chromium
from firefox import firefox

HERE = Path(__file__).resolve().parent
BIRTHWT = HERE.parents[1] / "data" / "birthwt.csv"
AWKWARD = {
    "age": "<script>alert(1)</script>",
    "lwt": "最終月経時の母親の体重（ポンド）",
    "smoke": "smoked_" + "at_any_time_during_pregnancy_" * 4,
    "ht": '"><img src=x.png> & {{version}}',
}
SECTIONS = ["summary", "risk", "odds", "data", "prior", "evidence", "prediction", "laplace", "methods"]
DESK, PHONE = 1100, 360
FONTS = ["Roboto", "Liberation Sans", "DejaVu Sans"]
# Four models with long names. The last has more coefficients than a table shows.
RIVALS = {
    f"birth_weight_adjusted_for_{name}_as_first_registered.json": f"low ~ {terms}"
    for name, terms in {
        "smoking": "smoke",
        "weight": "smoke + lwt",
        "history": "smoke + lwt + ptl + ht",
        "every_age": "smoke*factor(age)",
    }.items()
}


class Page(Protocol):
    def open(self, path: Path, width: int) -> None: ...
    def evaluate(self, expression: str) -> Any: ...
    def complaints(self) -> list[str]: ...
    def print_a4(self) -> bytes: ...
    def press_with_control(self, letter: str) -> None: ...


BROWSERS: dict[str, Callable[[], AbstractContextManager[Page]]] = {"chromium": chromium, "firefox": firefox}


def write_reports(program: Path, folder: Path) -> None:
    with BIRTHWT.open() as source, (folder / "awkward.csv").open("w", encoding="utf-8") as copy:
        header, *rows = csv.reader(source)
        csv.writer(copy).writerows([[AWKWARD.get(name, name) for name in header], *rows])
    for words in (
        ["train", "awkward.csv", "-t", "low", "--ignore", "bwt", "--categorical", "race", "-o", "awkward.json"],
        ["train", str(BIRTHWT), "-f", "low ~ spline(lwt) + smoke*factor(race)", "-o", "small.json"],
        ["report", "awkward.json", "-o", "single.html", "--figures", "single"],
        ["report", "small.json", "awkward.json", "-o", "comparison.html"],
        ["report", "small.json", "-o", "curved.html", "--figures", "curved"],
        *(["train", str(BIRTHWT), "-f", terms, "--method", "laplace", "-o", name] for name, terms in RIVALS.items()),
        ["report", *RIVALS, "-o", "comparison-of-four.html"],
        ["train", str(BIRTHWT), "-f", "ftv ~ age + smoke + (1|race)", "--family", "ordinal", "-o", "grades.json"],
        ["report", "grades.json", "-o", "grades.html", "--figures", "grades"],
        [
            "risks",
            "-m",
            "small.json",
            "--at",
            "lwt=90..240",
            "--at",
            "smoke=0,1",
            "--by",
            "race",
            "--plot",
            "curves.svg",
        ],
        ["risks", "-m", "small.json", "--by", "factor(lwt)", "--plot", "forest.svg", "--title", AWKWARD["smoke"]],
        [
            "effects",
            "-m",
            "awkward.json",
            "--at",
            AWKWARD["lwt"] + "=90..240",
            "--scale",
            "ratio",
            "--plot",
            "many.svg",
        ],
        ["evaluate", str(BIRTHWT), *(f"--model={name}" for name in RIVALS), "--plot", "scores.svg"],
    ):
        done = subprocess.run([program, *words], cwd=folder, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise SystemExit(done.stderr)


def screen_faults(page: Page, report: Path, width: int) -> Iterator[str]:
    page.open(report, width)
    yield from page.evaluate((HERE / "layout_faults.js").read_text())
    yield from page.complaints()
    sections = page.evaluate("[...document.querySelectorAll('section')].map(section => section.id)")
    wanted = [SECTIONS[0], "comparison", *SECTIONS[1:]] if report.stem.startswith("comparison") else SECTIONS
    if sections != ([*SECTIONS[:3], "groups", *SECTIONS[3:]] if report.stem == "grades" else wanted):
        yield f"its sections are {sections}"
    text = page.evaluate("document.body.innerText")
    if report.stem in ("single", "comparison"):
        yield from (f"{name} is not shown as text" for name in AWKWARD.values() if name not in text)
    if str(BIRTHWT.parent) in text:
        yield "it shows a full path"
    if (figures := page.evaluate("document.querySelectorAll('figure').length")) < (6 if report.stem == "grades" else 9):
        yield f"it has only {figures} figures"
    bottom = page.evaluate("document.querySelector('.lead figure > div').getBoundingClientRect().bottom")
    if width == DESK and report.stem == "curved" and bottom > 800:
        yield f"its main figure ends {bottom:.0f} pixels down"
    if page.evaluate("(scrollTo(0, 3000), document.querySelector('nav').getBoundingClientRect().top)") != 0:
        yield "its contents scroll away"


def set_font(page: Page, font: str) -> None:
    if not subprocess.run(["fc-list", font], capture_output=True, check=True).stdout:
        raise SystemExit(f"This test needs the font {font}.")
    page.evaluate(f"document.body.style.fontFamily = '{font}'")


def phone_faults(page: Page, report: Path) -> Iterator[str]:
    page.open(report, PHONE)
    for font in FONTS:
        set_font(page, font)
        yield from (f"in {font}, {fault}" for fault in page.evaluate((HERE / "table_faults.js").read_text()))


def print_faults(page: Page, report: Path, font: str) -> Iterator[str]:
    page.open(report, DESK)
    set_font(page, font)
    folded = page.evaluate("document.querySelectorAll('details:not([open])').length")
    boxes = subprocess.run(["pdftotext", "-bbox", "-", "-"], input=page.print_a4(), capture_output=True, check=True)
    sheets = boxes.stdout.decode().split("<page ")[1:]
    if not 4 <= len(sheets) <= 12:
        yield f"it prints on {len(sheets)} pages"
    for number, sheet in enumerate(sheets, 1):
        # The margins are 51 points above and 45 at the sides. The page's number stands below 800 points.
        end = max(y for y in [0.0, *map(float, re.findall(r'yMax="([\d.]+)"', sheet))] if y < 800)
        if end < (200 if number == len(sheets) else 450):
            yield f"printed page {number} ends {end:.0f} points down, of 842"
        if max(map(float, re.findall(r'xMax="([\d.]+)"', sheet)), default=0) > 553:
            yield f"printed page {number} runs into its margin"
    if (told := sum(sheet.count(">Folded<") for sheet in sheets)) != folded:
        yield f"it leaves out {folded} tables, and says so of {told}"
    if any(">Download<" in sheet for sheet in sheets):
        yield "it prints its download links"


def copy_faults(page: Page, report: Path) -> Iterator[str]:
    """The table of odds ratios, pasted as text, has the cells of its CSV file with tabs between them."""
    page.open(report, DESK)
    page.evaluate("getSelection().selectAllChildren(document.querySelector('#odds .scroll'))")
    page.press_with_control("c")
    page.evaluate("document.body.appendChild(document.createElement('textarea')).focus()")
    page.press_with_control("v")
    pasted = page.evaluate("document.querySelector('textarea').value").strip("\n").splitlines()
    with (report.with_suffix("") / "table-odds-ratios.csv").open(encoding="utf-8") as file:
        saved = list(csv.reader(file))
    if len(pasted) != len(saved):
        yield f"its table pastes as {len(pasted)} rows, not {len(saved)}"
    for line, row in zip(pasted[1:], saved[1:], strict=False):
        cells = [cell.strip() for cell in line.split("\t")]
        if cells[1:5] != row[1:5]:
            yield f"a row pastes as {cells}, not {row}"


def figure_faults(page: Page, figure: Path) -> Iterator[str]:
    page.open(figure, DESK)
    yield from page.evaluate((HERE / "figure_faults.js").read_text())


def all_faults(page: Page, folder: Path) -> Iterator[str]:
    for report in sorted(folder.glob("*.html")):
        for width in (DESK, PHONE):
            yield from (f"{report.name} at {width} px: {fault}" for fault in screen_faults(page, report, width))
        yield from (f"{report.name} at {PHONE} px: {fault}" for fault in phone_faults(page, report))
        for font in FONTS:
            yield from (f"{report.name} in {font}: {fault}" for fault in print_faults(page, report, font))
    yield from (f"curved.html: {fault}" for fault in copy_faults(page, folder / "curved.html"))
    if len(figures := sorted(folder.rglob("*.svg"))) < 30:
        yield f"only {len(figures)} figures were saved"
    for figure in figures:
        yield from (f"{figure.relative_to(folder)}: {fault}" for fault in figure_faults(page, figure))


def main() -> int:
    names = sys.argv[2:] or list(BROWSERS)
    if len(sys.argv) < 2 or not set(names) <= BROWSERS.keys():
        raise SystemExit(__doc__)
    signal.alarm(600)
    found: list[str] = []
    with TemporaryDirectory() as folder:
        write_reports(Path(sys.argv[1]).resolve(), Path(folder))
        for name in names:
            with BROWSERS[name]() as page:
                found += [f"{name}: {fault}" for fault in all_faults(page, Path(folder).resolve())]
    print("\n".join(found) or f"The reports are sound in {' and '.join(names)}.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
