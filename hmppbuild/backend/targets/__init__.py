"""The directives of each programming model: OpenMP, OpenACC and HMPP."""

from hmppbuild.backend.targets.directive_set import DirectiveSet
from hmppbuild.backend.targets.openacc import OpenACC
from hmppbuild.backend.targets.openmp import OpenMP
from hmppbuild.transform.model import PortModel


def target_of(model: PortModel) -> DirectiveSet:
    """HMPP's directives are of another kind, and are in `hmpp`."""
    return OpenACC() if model is PortModel.OPENACC else OpenMP()
