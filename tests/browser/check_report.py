#!/usr/bin/env python3
"""Opens reports in headless Chromium, at a desk's width and a phone's, and checks what a reader would see.

usage: check_report.py PATH/TO/bayeslogit
"""

import base64
import csv
import re
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from chromium import Page, chromium

HERE = Path(__file__).resolve().parent
BIRTHWT = HERE.parents[1] / "data" / "birthwt.csv"
AWKWARD = {
    "age": "<script>alert(1)</script>",
    "lwt": "最終月経時の母親の体重（ポンド）",
    "smoke": "smoked_" + "at_any_time_during_pregnancy_" * 4,
    "ht": '"><img src=x.png> & {{version}}',
}
SECTIONS = ["summary", "data", "prior", "odds", "risk", "evidence", "prediction", "laplace", "methods"]


def write_reports(program: Path, folder: Path) -> None:
    with BIRTHWT.open() as source, (folder / "awkward.csv").open("w", encoding="utf-8") as copy:
        header, *rows = csv.reader(source)
        csv.writer(copy).writerows([[AWKWARD.get(name, name) for name in header], *rows])
    for words in (
        ["train", "awkward.csv", "-t", "low", "--ignore", "bwt", "--categorical", "race", "-o", "awkward.json"],
        ["train", str(BIRTHWT), "-f", "low ~ spline(lwt) + smoke*factor(race)", "-o", "small.json"],
        ["report", "awkward.json", "-o", "single.html"],
        ["report", "small.json", "awkward.json", "-o", "comparison.html"],
    ):
        done = subprocess.run([program, *words], cwd=folder, capture_output=True, text=True)
        if done.returncode != 0:
            raise SystemExit(done.stderr)


def faults(page: Page, report: Path, width: int) -> Iterator[str]:
    page.open(report, width)
    yield from page.evaluate((HERE / "layout_faults.js").read_text())
    for request in page.seen("Network.requestWillBeSent"):
        if not request["request"]["url"].startswith((report.as_uri(), "data:")):
            yield f"it asks for {request['request']['url']}"
    for log in page.seen("Log.entryAdded"):
        yield f"the browser says: {log['entry']['text']}"
    sections = page.evaluate("[...document.querySelectorAll('section')].map(section => section.id)")
    if sections != (SECTIONS if report.stem == "single" else [SECTIONS[0], "comparison", *SECTIONS[1:]]):
        yield f"its sections are {sections}"
    text = page.evaluate("document.body.innerText")
    yield from (f"{name} is not shown as text" for name in AWKWARD.values() if name not in text)
    if (figures := page.evaluate("document.querySelectorAll('figure').length")) < 9:
        yield f"it has only {figures} figures"
    pages = len(re.findall(rb"/Type /Page\b", base64.b64decode(page.call("Page.printToPDF")["data"])))
    if not 4 <= pages <= 12:
        yield f"it prints on {pages} pages"


def main() -> int:
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    signal.alarm(300)
    with TemporaryDirectory() as name, chromium() as page:
        folder = Path(name).resolve()
        write_reports(Path(sys.argv[1]).resolve(), folder)
        found = [
            f"{report} at {width} px: {fault}"
            for report in ("single.html", "comparison.html")
            for width in (1100, 360)
            for fault in faults(page, folder / report, width)
        ]
    print("\n".join(found) or "The reports are sound in Chromium.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
