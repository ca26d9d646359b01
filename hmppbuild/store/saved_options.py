"""The options of the last report, which `patch`, `verify` and later reports go by."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from hmppbuild.errors import UsageError
from hmppbuild.plan.entries import Provenance
from hmppbuild.plan.machines import DEFAULT_GPU, HostNode, Machines, read_gpu, read_node
from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.typed_json import MALFORMED, read_json, write_json


@dataclass(frozen=True, slots=True)
class Choices:
    """The options of a report that later commands reuse."""

    exclude: tuple[str, ...] = ()
    gpu: str = DEFAULT_GPU
    host: str = ""
    """This and `gpu` are spelt as on the command line."""
    host_measured: bool = False

    def machines(self) -> Machines:
        origin = Provenance.MEASURED if self.host_measured else Provenance.GIVEN
        node = read_node(self.host, origin) if self.host else HostNode()
        return Machines(read_gpu(self.gpu), node)


def keep_choices(folder: ReportFolder, choices: Choices) -> None:
    if choices != kept_choices(folder):
        write_json(_path(folder), choices)


def kept_choices(folder: ReportFolder) -> Choices:
    """The defaults, if none can be read. The report shows which machines it took."""
    with suppress(UsageError, OSError, *MALFORMED):
        choices = read_json(_path(folder), Choices)
        choices.machines()
        return choices
    return Choices()


def _path(folder: ReportFolder) -> Path:
    # The folder may hold other people's files.
    return folder.data / "hmpp-choices.json"
