"""Report folders that earlier releases wrote for `releases/sum.c`, with its folder called /src."""

import json
from pathlib import Path

import pytest

from tests.reports import Analysis

RELEASES = Path(__file__).with_name("releases")


def known_to(old, new):
    """`new` less the keys that were added since `old` was written."""
    if isinstance(old, dict):
        return {key: known_to(value, new[key]) for key, value in old.items()}
    if isinstance(old, list):
        return [known_to(*pair) for pair in zip(old, new, strict=True)]
    return new


@pytest.mark.needs("gcc")
@pytest.mark.parametrize("release", ["first", "second"])
def test_a_new_report_shows_the_figures_that_the_release_showed(tmp_path, monkeypatch, release):
    monkeypatch.chdir(tmp_path)
    Path("sum.c").write_bytes((RELEASES / "sum.c").read_bytes())
    for path in (RELEASES / release).rglob("*.json"):
        copy = "report" / path.relative_to(RELEASES / release)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(path.read_text().replace('"/src', f'"{tmp_path}'))
    then = json.loads(Path("report/data/report.json").read_text())

    now = Analysis("report", "sum.c").report

    assert then["runs"] and then["gpu"]["kernels"]
    assert not now["notices"]
    shown = {key: then[key] for key in ("runs", "heap", "gpu") if key in then}
    assert known_to(shown, now) == shown
