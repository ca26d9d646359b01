"""The source of each kernel, by whichever scheme its name follows."""

from collections.abc import Collection, Iterable, Sequence

from hmppbuild.analysis.findings import UnitFindings
from hmppbuild.driver.kernels.cuda import GlobalFunctions
from hmppbuild.driver.kernels.outlined import Regions
from hmppbuild.driver.kernels.unread import find_directive, texts_of
from hmppbuild.language import Language
from hmppbuild.profile.gpu.names import Scheme, outlined, signature
from hmppbuild.report.gpu.origin import KernelSource
from hmppbuild.report.merge import merge_findings
from hmppbuild.store.compiles import Compile


def locate(
    names: Collection[str], findings: Iterable[UnitFindings], compiles: Sequence[Compile]
) -> dict[str, KernelSource]:
    """`names` are demangled. One that leads to no source, or to several, is left out."""
    if not names:
        return {}
    regions = Regions(merge_findings(findings))
    texts = dict(texts_of(c for c in compiles if c.language in (Language.CUDA, Language.CXX)))
    written = GlobalFunctions(texts)

    def origin(name: str) -> KernelSource | None:
        # A kernel that somebody wrote may be called `sum_2_gpu` too, so those come first.
        if (function := signature(name)) and (found := written.find(function)):
            return found
        if not (region := outlined(name)):
            return None
        # Only C++ puts parameters into a name, so `sum_2_gpu(int)` is no loop of a C `sum`.
        is_cxx = region.scheme is Scheme.NVHPC and function and function.parameters is not None
        return (None if is_cxx else regions.find(region)) or find_directive(region, texts)

    return {name: found for name in names if (found := origin(name))}
