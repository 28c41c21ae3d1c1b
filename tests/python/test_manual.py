# mypy: allow-untyped-defs, allow-untyped-calls, allow-untyped-decorators
"""The manual's Python blocks run in order, and each prints the text block that follows it."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_manuals_examples(tmp_path, monkeypatch, capsys):
    (tmp_path / "data").symlink_to(ROOT / "data")
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/python.md").read_text()
    blocks = re.findall(r"```python\n(.*?)```\n(?:\n```text\n(.*?)```)?", page, re.DOTALL)
    assert len(blocks) == page.count("```python") > 0
    names: dict[str, object] = {}
    for code, shown in blocks:
        exec(code, names)
        assert capsys.readouterr().out.split() == shown.split(), code
