"""The options of the last report, which `patch`, `verify` and later reports go by."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from hmppbuild.errors import UsageError
from hmppbuild.plan.entries import Provenance
from hmppbuild.plan.machines import DEFAULT_GPU, HostNode, Machines, read_gpu, read_node
from hmppbuild.store.atomic import write_atomically
from hmppbuild.store.folder import ReportFolder
from hmppbuild.store.fragments import DAMAGE


@dataclass(frozen=True, slots=True)
class Choices:
    exclude: tuple[str, ...] = ()
    gpu: str = DEFAULT_GPU
    host: str = ""
    """Both as their options spell them."""
    host_measured: bool = False

    def machines(self) -> Machines:
        origin = Provenance.MEASURED if self.host_measured else Provenance.GIVEN
        node = read_node(self.host, origin) if self.host else HostNode()
        return Machines(read_gpu(self.gpu), node)


def keep_choices(folder: ReportFolder, choices: Choices) -> None:
    if choices != kept_choices(folder):
        write_atomically(_path(folder), json.dumps(asdict(choices)).encode())


def kept_choices(folder: ReportFolder) -> Choices:
    """The defaults, if none can be read. The report shows which machines it took."""
    with suppress(UsageError, *DAMAGE):
        data = json.loads(_path(folder).read_bytes())
        exclude = tuple(map(str, data["exclude"]))
        choices = Choices(exclude, str(data["gpu"]), str(data["host"]), bool(data["host_measured"]))
        choices.machines()
        return choices
    return Choices()


def _path(folder: ReportFolder) -> Path:
    # The folder may hold other people's files.
    return folder.data / "hmpp-choices.json"
