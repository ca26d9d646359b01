"""Ties each non-blocking receive to the calls that may complete it."""

from functools import cached_property

from hmppbuild import ir
from hmppbuild.analysis.ipa.library import TransferPhase
from hmppbuild.analysis.ipa.memory_objects import (
    Location,
    Locations,
    MemoryObject,
    ObjectKind,
    ProgramPoint,
)
from hmppbuild.analysis.queries import ProgramQueries
from hmppbuild.transform.data_region.host_needs import HostNeed, transfer_at
from hmppbuild.transform.data_region.stretches import Stretch

_ANY_REQUEST = Location(MemoryObject(ObjectKind.TRANSIT, name="requests"))


class PendingMessages:
    """Requests are told apart by the storage that holds them."""

    def __init__(self, study: ProgramQueries) -> None:
        self._study, self._points_to = study, study.points_to

    def is_pending(self, need: HostNeed) -> bool:
        """Whether the write goes on after its statement."""
        transfer = transfer_at(self._study, need.point)
        phases = TransferPhase.POST, TransferPhase.START
        return bool(need.writes and need.by_library and transfer and transfer.phase in phases)

    def calls_on(self, point: ProgramPoint, phase: TransferPhase) -> list[ProgramPoint]:
        """Those of one phase that may be given the same request as the call at a point."""
        request = self._request(point)
        same_phase = (other for other, each in self._calls if each is phase)
        return [
            other
            for other in same_phase
            if self._points_to.may_alias(request, self._request(other))
        ]

    def completes(self, wait: ProgramPoint, stretch: Stretch) -> bool:
        """Whether some statements cannot end without a call that waits for its messages."""
        transfer, order = transfer_at(self._study, wait), self._study.order
        tests = (
            order.statement(point) for point, _ in order.guards(wait) - order.guards(stretch.start)
        )
        return bool(transfer and transfer.completes) and all(isinstance(t, ir.Loop) for t in tests)

    @cached_property
    def _calls(self) -> list[tuple[ProgramPoint, TransferPhase]]:
        transfers = ((p, transfer_at(self._study, p)) for p in self._points_to.library_calls)
        return [(point, transfer.phase) for point, transfer in transfers if transfer]

    def _request(self, point: ProgramPoint) -> Locations:
        """A request may be copied, so every place that is ever assigned one counts as any other."""
        transfer, call = transfer_at(self._study, point), self._study.order.statement(point)
        if not transfer or transfer.request is None or not isinstance(call, ir.Call):
            return frozenset()
        arguments = call.arguments[transfer.request : transfer.request + 1]
        found = frozenset().union(*(self._points_to.targets(point.function, a) for a in arguments))
        accesses = (access for location in found for access in self._study.accesses.of(location))
        copies = (self._study.order.statement(access.point) for access in accesses)
        is_copied = any(isinstance(s, ir.Assign) and isinstance(s.value, ir.Place) for s in copies)
        return found | {_ANY_REQUEST} if is_copied else found
