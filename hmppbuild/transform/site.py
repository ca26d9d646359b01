"""One compile of a loop, with all that is needed to patch it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hmppbuild import ir
from hmppbuild.analysis.nests import JudgedLoop
from hmppbuild.analysis.queries import AnalysedFunction, ProgramQueries
from hmppbuild.backend.rewriter import Code, Draft
from hmppbuild.transform.model import PortModel
from hmppbuild.transform.program import Whole


@dataclass(frozen=True, slots=True)
class PatchJob:
    model: PortModel
    assume: bool
    study: ProgramQueries
    draft: Draft
    whole: Whole
    paths_of: Callable[[str], Sequence[str]]
    """All the paths by which compiles know a file."""


@dataclass(frozen=True, slots=True)
class LoopSite:
    job: PatchJob
    studied: AnalysedFunction
    loop: JudgedLoop

    @property
    def model(self) -> PortModel:
        return self.job.model

    @property
    def code(self) -> Code:
        return self.job.draft.code(self.loop.loop.span.file, self.studied.definition)

    @property
    def is_c(self) -> bool:
        return self.studied.definition.unit.language is ir.Language.C

    def around(self) -> list[JudgedLoop]:
        """The loops of its function that it is in."""
        inside = (each for each in self.studied.loops() if each is not self.loop)
        return [each for each in inside if self.loop in each.walk()]
