import os
import shutil
from collections import Counter

import pytest

from hmppbuild.driver.recording.measure import measure
from hmppbuild.profile.cpu.inclusive import InclusiveTimes, Lines
from hmppbuild.profile.cpu.model import CpuRun
from hmppbuild.report.cpu.trust import run_warnings
from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.runs import LATEST, load_runs
from hmppbuild.store.tools import Tool
from tests.profile.building import PROGRAMS, build, marked_line

pytestmark = pytest.mark.needs("gcc", "addr2line")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return ReportFolder(tmp_path / "report")


@pytest.fixture(scope="module")
def moods(tmp_path_factory):
    return str(build("moods.c", tmp_path_factory.mktemp("moods") / "moods"))


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


def call_counts(run):
    counts = Counter()
    for call in run.calls:
        counts[call.callee.name] += call.count
    return counts


def hottest(run):
    seconds = Counter()
    for sample in run.samples:
        seconds[sample.stack[-1].function.name] += sample.seconds
    return seconds.most_common(1)[0][0]


def under(run, source, mark, length):
    line = marked_line(source, mark)
    lines = Lines(str(PROGRAMS / source), line, line + length - 1)
    return InclusiveTimes(run.samples, run.calls).under([lines])


@pytest.mark.needs("clang")
@pytest.mark.parametrize(
    ("compiler", "flags"),
    [
        ("gcc", "-O0"),
        ("gcc", "-O2"),
        ("gcc", "-O3 -flto"),
        ("gcc", "-O2 -fno-pie -no-pie"),
        ("gcc", "-Os -static"),
        ("clang", "-O2 -gdwarf-4"),
        ("clang", "-O2"),
    ],
)
def test_a_callees_time_reaches_each_loop_by_its_calls(folder, tmp_path, compiler, flags):
    program = build("sites.c", tmp_path / "sites", f"-g -pg {flags}", compiler)
    run = measure(folder, [str(program)]).run
    assert hottest(run) == "step"
    assert call_counts(run)["leaf"] == call_counts(run)["work"] == 60
    total = under(run, "sites.c", "innermost", 2)
    assert total > 0.8 * run.sampled_seconds
    for mark, calls in {"direct": 30, "tail": 15, "indirect": 9, "recursive": 6}.items():
        stray = run.sampled_seconds - total + 1e-6
        assert under(run, "sites.c", mark, 2) == pytest.approx(total * calls / 60, abs=stray)


@pytest.mark.needs("clang")
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_code_that_a_header_puts_first_is_booked_to_the_header(folder, tmp_path, compiler):
    run = measure(folder, [str(build("first.c", tmp_path / "first", compiler=compiler))]).run
    hot = max(run.samples, key=lambda sample: sample.seconds).stack[-1]
    assert hot.file == hot.function.file == str(PROGRAMS / "first.h")
    assert [call.site[-1].file for call in run.calls] == [str(PROGRAMS / "first.c")]


def test_an_openmp_body_belongs_to_its_function_and_its_callers(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    program = build("region.c", tmp_path / "region", "-g -pg -O2 -fopenmp")
    run = measure(folder, [str(program)]).run
    assert hottest(run) == "relax"
    assert call_counts(run) == {"relax": 3}
    assert under(run, "region.c", "parallel", 6) > 0.8 * run.sampled_seconds
    assert under(run, "region.c", "steps", 2) > 0.8 * run.sampled_seconds


@pytest.mark.needs("gfortran")
@pytest.mark.parametrize("flags", ["-O0", "-O2 -fno-inline"])
def test_fortran_names_are_the_users(folder, tmp_path, flags):
    program = build("heat.f90", tmp_path / "heat", f"-g -pg {flags}", "gfortran")
    run = measure(folder, [str(program)]).run
    assert hottest(run) == "smooth"
    assert call_counts(run) == {"MAIN__": 1, "inner": 3, "outside": 3, "smooth": 3}


def test_a_script_gives_a_process_for_each_program_wherever_it_goes(folder, tmp_path, moods):
    sites = build("sites.c", tmp_path / "sites")
    run = measure(folder, [script(tmp_path / "go", f"cd /; {moods} burn; {sites}")]).run
    assert sorted(process.program for process in run.processes) == sorted([moods, str(sites)])
    assert (call_counts(run)["burn"], call_counts(run)["leaf"]) == (1, 60)
    assert all(process.build_id for process in run.processes)
    assert [path.suffix for path in folder.runs.iterdir()] == [".json"]


def test_a_process_that_was_not_seen_is_matched_by_its_code(folder, tmp_path, moods, monkeypatch):
    monkeypatch.setattr("hmppbuild.profile.child._family", lambda root: [])
    (tmp_path / ".libs").mkdir()
    shutil.copy(moods, tmp_path / ".libs/real")
    build("sites.c", tmp_path / "other")
    run = measure(folder, [script(tmp_path / "go", "exec .libs/real")]).run
    assert [process.program for process in run.processes] == [str(tmp_path / ".libs/real")]


def test_forked_children_do_not_repeat_their_parents_time(folder, moods):
    run = measure(folder, [moods, "fork"]).run
    assert len(run.processes) == 4
    assert sum(bool(process.samples) for process in run.processes) == 1


def test_time_outside_the_program_is_pointed_out(folder, moods):
    (warning,) = run_warnings(measure(folder, [moods, "library"]).run)
    assert "gprof saw only" in warning


def test_a_program_rebuilt_while_it_runs_is_not_read(folder, tmp_path, moods):
    shutil.copy(moods, "app")
    build("moods.c", tmp_path / "next", "-g -pg -O1")
    measurement = measure(folder, ["./app", "system", "sleep 0.3; mv next app"])
    assert measurement.run is None
    assert "`app` was rebuilt" in measurement.notices[0]


def test_odd_file_names_are_resolved(folder, tmp_path):
    source = tmp_path / os.fsdecode(b"caf\xe9: <b>\n.c")
    shutil.copy(PROGRAMS / "moods.c", source)
    run = measure(folder, [str(build(source, tmp_path / "-a b")), "burn"]).run
    assert [path for path, _ in run.sources] == [str(source)]
    assert load_runs(folder, CpuRun).runs == (run,)


@pytest.mark.parametrize(("flags", "warning"), [("-pg", "without `-g`"), ("-g", "not compiled")])
def test_a_half_instrumented_program_is_recorded_with_a_warning(folder, tmp_path, flags, warning):
    program = build(build("moods.c", tmp_path / "app.o", f"-c {flags}"), tmp_path / "app", "-pg")
    run = measure(folder, [str(program), "burn"]).run
    assert hottest(run) == "burn"
    assert warning in run.warnings[0]


def test_a_hot_unit_without_lines_is_named(folder, tmp_path):
    empty = build("first.h", tmp_path / "empty.o", "-g -c -x c -Dsink=unused")
    program = build("moods.c", tmp_path / "app", f"-pg {empty}")
    (warning,) = measure(folder, [str(program), "burn"]).run.warnings
    assert "without `-g`, such as `burn`" in warning


@pytest.mark.parametrize(
    ("command", "status", "complaint"),
    [
        ("./absent", 127, "Cannot find the program"),
        ("app", 127, "write `./app`"),
        ("./text", 126, "Permission denied"),
        ("./orphan", 127, "interpreter"),
        ("./app crash", 139, "SIGSEGV"),
        ("./app vanish", 0, "`_exit`"),
        ("./failing", 4, "failed with status 4"),
        ("./plain", 0, "not linked with `-pg`"),
        ("./stripped", 0, "is stripped"),
    ],
)
def test_no_profile_says_why_and_keeps_the_last_run(
    folder, tmp_path, moods, command, status, complaint
):
    shutil.copy(moods, "app")
    (tmp_path / "text").touch()
    script(tmp_path / "failing", "exit 4")
    script(tmp_path / "orphan", "")
    (tmp_path / "orphan").write_text("#!/absent\n")
    if flags := {"./plain": "-g", "./stripped": "-pg -s"}.get(command):
        build("moods.c", tmp_path / command, flags)
    earlier = measure(folder, [moods], LATEST).run

    measurement = measure(folder, command.split(), LATEST, frozenset({Tool.GPROF}))
    assert (measurement.status, measurement.run) == (status, None)
    (notice,) = measurement.notices
    assert complaint in notice
    assert notice.endswith("Times are from an earlier run.")
    assert load_runs(folder, CpuRun).runs == (earlier,)
