"""What only saves time changes no judgement."""

import pytest

from hmppbuild.analysis.dependence import exposed_reads, solver
from hmppbuild.analysis.dependence.tester import DependenceTester
from hmppbuild.analysis.execution.inlining_heuristic import InliningHeuristic
from hmppbuild.analysis.execution.loop_write_set import Foresight
from hmppbuild.analysis.liveness import Liveness
from hmppbuild.analysis.verdicts import loop
from hmppbuild.analysis.verdicts.pairs import PairJudge
from hmppbuild.driver.analyse.judged import judged_project
from hmppbuild.driver.compile_db.from_paths import loose_project
from hmppbuild.store.folder import ReportFolder
from tests.analysis.random_nests.generator import draw
from tests.analysis.random_nests.model import Language
from tests.analysis.random_nests.trial import write
from tests.analysis.test_marked_loops import FOLDER

pytestmark = pytest.mark.needs("gcc")


class Forgetful(dict):
    def get(self, shape):
        return None


def claims(sources, folder):
    """Why a loop is not parallel may be told differently where fewer calls are followed."""
    report = ReportFolder(folder)
    with judged_project(loose_project(report, sources, []), report) as judged:
        return [
            (loop.file, loop.line, loop.verdict, loop.assumes, loop.clauses)
            for unit in judged.findings
            for loop in unit.loops
            if loop.verdict.claims_parallel
        ]


def check_the_long_way(sources, folder, monkeypatch):
    """The workers are forked, so they take the long way too."""
    quick = claims(sources, folder / "quick")
    monkeypatch.setattr(InliningHeuristic, "matters", lambda *_: True)
    monkeypatch.setattr(Foresight, "regions", lambda *_: {})
    monkeypatch.setattr(Foresight, "learn", lambda *_: None)
    monkeypatch.setattr(solver, "_outcomes", Forgetful())
    monkeypatch.setattr(exposed_reads, "_is_plainly_set", lambda *_: False)
    monkeypatch.setattr(loop, "slab_of", lambda *_: None)
    monkeypatch.setattr(loop, "stands_alone", lambda _: False)
    monkeypatch.setattr(PairJudge, "_are_other_members", lambda *_: False)
    monkeypatch.setattr(DependenceTester, "_plainly_fails", lambda *_: False)
    monkeypatch.setattr(
        Liveness, "_doubtful_reads", lambda self, root, _: self._reads.get(root, ())
    )
    assert len(quick) > 20
    assert claims(sources, folder / "long") == quick


@pytest.mark.parametrize("suffix", ["c", "f90"])
def test_on_the_marked_loops(suffix, tmp_path, monkeypatch):
    check_the_long_way(sorted(FOLDER.glob(f"*.{suffix}")), tmp_path, monkeypatch)


@pytest.mark.parametrize("language", Language, ids=lambda language: language.value)
def test_on_random_nests(language, tmp_path, monkeypatch):
    names = write([draw(language, seed) for seed in range(1000, 1040)], tmp_path)
    check_the_long_way([tmp_path / name for name in names], tmp_path, monkeypatch)
