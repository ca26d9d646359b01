"""Files that went through a spreadsheet, another locale, a full disk or worse."""

import csv
import io
import json
import random
import re
from contextlib import suppress

import pytest

from hmppbuild.errors import UserError
from hmppbuild.profile.gpu.model import GpuRun
from hmppbuild.profile.gpu.readers import parse_profile
from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.runs import load_runs, save_run
from tests.profile.gpu import profiles
from tests.profile.gpu.profiles import read, values


def resaved(text, delimiter, decimal, thousands):
    def cell(text):
        if not (found := re.fullmatch(r"(\d+)(?:\.(\d+))?", text)):
            return text
        whole = f"{int(found[1]):,}".replace(",", thousands)
        return f"{whole}{decimal}{found[2]}" if found[2] else whole

    out = io.StringIO()
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    csv.writer(out, delimiter=delimiter).writerows([map(cell, row) for row in rows])
    return out.getvalue()


@pytest.mark.parametrize("name", profiles.TABLES)
@pytest.mark.parametrize(
    "style",
    [
        (";", ".", ""),
        (";", ",", ""),
        (";", ",", "."),
        (",", ",", "."),
        (",", ".", ","),
        ("\t", ",", "\u202f"),
        (";", ".", "'"),
    ],
    ids=str,
)
def test_other_separators_give_the_same_figures(name, style):
    assert read(resaved(profiles.TABLES[name], *style)) == read(profiles.TABLES[name])


@pytest.mark.parametrize("name", profiles.ALL)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_encodings_line_ends_and_titles(name, encoding, end):
    text = f"sep=,\nMesures d'été, 5\" disk\n,,,\n{profiles.ALL[name]};;;\ndone\n"
    assert parse_profile(text.replace("\n", end).encode(encoding)) == read(profiles.ALL[name])


def ncu(**cells):
    units = {"ns": "gpu__time_duration.sum", "ms": "Duration", "Kbyte": "a", "Mbyte": "b"}
    rows = [
        ["ID", "Kernel Name", *map(units.get, cells)],
        ["", "", *cells],
        ["0", "k", *cells.values()],
    ]
    return "".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in rows)


@pytest.mark.parametrize("cell", ["628,032", "628.032", "628\u202f032", "628 032", "6,28,032"])
def test_nanoseconds_are_whole_in_every_locale(cell):
    assert read(ncu(ns=cell)).kernels[0].time.total == 628.032


def test_ncu_mixes_german_thousands_with_decimal_points():
    (kernel,) = read(ncu(ms="95,50", Kbyte="4.096", Mbyte="4.196352")).kernels
    assert [counter.values.total for counter in kernel.counters] == [95.5, 4096, 4.196352]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ncu(ms="1.234"), "`1.234` on line 3 is ambiguous"),
        (ncu(ms="1,234"), "`1,234` on line 3 is ambiguous"),
        (ncu(ms="4.096", Mbyte="4.196352"), "`4.096` on line 3 is ambiguous"),
        (profiles.NSYS_SUMMARY.replace(".", ","), "Line 2 has more cells"),
        ("method,gputime,cputime,a,b\nk,3,296,73,355\n", "commas on line 2 are ambiguous"),
        (re.sub(r"500\d{7}", "5.00E+09", profiles.ROCPROFV3), "rounded the timestamps"),
    ],
)
def test_an_ambiguity_is_named(text, message):
    with pytest.raises(UserError, match=message):
        read(text)


def test_an_unreadable_time_is_not_zero():
    profile = read(profiles.NSYS_TRACE.replace("799750", "#VALUE!"))
    assert values(profile.kernels[0])["average_us"] == 1200.25
    assert profile.warnings == (
        "On line 4, `Duration` is unreadable and left out.",
        "The time of 1 of the launches is missing, so the totals are too low.",
    )


@pytest.mark.parametrize(
    "name",
    [
        "legacy pairs",
        "legacy",
        "ncu raw",
        "nsys trace",
        "nvprof trace",
        "rocprof",
        "rocprofv3",
        "stream profiler",
    ],
)
def test_a_cut_anywhere_in_the_last_record_keeps_those_before_and_says_so(name):
    text = profiles.ALL[name]
    last = text.rindex("\n", 0, -1) + 1
    for end in range(last + 1, len(text) - 1):
        profile = read(text[:end])
        assert profile.kernels == read(text[:last]).kernels, text[last:end]
        assert profile.truncated
        assert "truncated" in profile.warnings[0]


@pytest.mark.parametrize("name", profiles.ALL)
def test_a_lost_last_line_break_loses_nothing(name):
    assert read(profiles.ALL[name].rstrip()).kernels == read(profiles.ALL[name]).kernels


_JUNK = [*'",;\n\r\t.-0[](){}= \0é²', "1e99", "9" * 400, "nan", "1E+15", "ms", "-1", "0", "1.5"]


@pytest.mark.parametrize("name", profiles.ALL)
def test_damage_gives_figures_that_can_be_stored_or_a_refusal(name, tmp_path):
    chance = random.Random(name)
    survivors = []
    for _ in range(250):
        parts = re.split(r"(\W)", profiles.ALL[name])
        for _ in range(chance.randint(1, 5)):
            at = chance.randrange(len(parts) + 1)
            new = chance.choice([[], [chance.choice(_JUNK)], parts[at // 2 : at]])
            parts[at : at + chance.choice([0, 1, 1, 8])] = new
        with suppress(UserError):
            survivors.append(read("".join(parts)))
    assert survivors
    json.dumps([values(k) for profile in survivors for k in profile.kernels], allow_nan=False)
    folder = ReportFolder(tmp_path)
    run = save_run(folder, GpuRun("", "import", (), "2026", tuple(survivors)))
    assert load_runs(folder, GpuRun).runs == (run,)


def test_what_a_spreadsheet_adds_changes_no_figure():
    text = profiles.NSYS_SUMMARY.replace("100.0", "#DIV/0!") + "100.0,2000000,2,,,,Total\n"
    assert read(text).kernels == read(profiles.NSYS_SUMMARY).kernels
    assert read(text).warnings == ("On line 3, a row of totals is left out.",)


def test_a_count_has_no_decimals_whatever_the_other_columns_do():
    (kernel,) = read(profiles.NSYS_SUMMARY.replace(",2,", ",1.024,")).kernels
    assert kernel.launches == 1024


def test_an_added_row_of_units_changes_no_figure():
    assert read(profiles.ROCPROF_STATS.replace("\n", "\n,-,-,-,%\n", 1)) == read(
        profiles.ROCPROF_STATS
    )


@pytest.mark.parametrize("kind", ["ncu raw", "ncu summary"])
@pytest.mark.parametrize(("old", "new"), [(".", ","), (".", "_"), ("_", " "), ("__", "_")])
def test_rewritten_names_of_metrics_are_restored(kind, old, new):
    text = profiles.ALL[kind]
    rewritten = re.sub(r"\w+__[\w.]+", lambda name: name[0].replace(old, new), text)
    assert rewritten != text
    assert read(rewritten) == read(text)


def test_a_time_under_an_unknown_name_is_not_dropped_in_silence():
    profile = read(profiles.NCU_RAW.replace("gpu__time_duration.sum", "Dauer"))
    assert profile.kernels[0].time is None
    assert "no `gpu__time_duration.sum`" in profile.warnings[0]
