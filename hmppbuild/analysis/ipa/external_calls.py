"""The effects of a call to a function whose source is not in the report."""

from hmppbuild import ir
from hmppbuild.analysis.events import Event, EventKind
from hmppbuild.analysis.ipa.library import KNOWN, Behaviour, family_of
from hmppbuild.analysis.ipa.summary import Anywhere, ArgumentTarget, Effects, ModRef

_EVENT_KINDS = {
    Behaviour.INPUT_OUTPUT: EventKind.INPUT_OUTPUT,
    Behaviour.STATEFUL: EventKind.HIDDEN_STATE,
    Behaviour.STOPS: EventKind.STOP,
}


def external_effects(key: str, name: str, span: ir.Span, arguments: int) -> Effects:
    """`key` is empty for a call through a pointer. An unseen call may also touch any global."""
    known = KNOWN.get(key)
    touches = []
    for position in range(arguments):
        target = ArgumentTarget(position, spread=not (known and known.single))
        writes = known is None or known.writes_through(position)
        if not (known and known.only_writes and writes):
            touches.append(ModRef(target, write=False))
        if writes:
            touches.append(ModRef(target, write=True))
    if known is None:
        what = f"`{name}`, whose source was not seen" if key else f"the function pointer `{name}`"
        unseen = Event(EventKind.UNSEEN_CALL, what, span)
        touches += [ModRef(Anywhere(), write=False), ModRef(Anywhere(), write=True)]
        return Effects(tuple(touches), (unseen,), reshapes=True)
    kind = _EVENT_KINDS.get(known.behaviour)
    what = "`assert`" if key == "__assert_fail" else f"`{name}`"
    return Effects(tuple(touches), (Event(kind, what, span),) if kind else ())


def library_event(key: str, name: str, span: ir.Span) -> tuple[Event, ...]:
    """A library is known by its names, whether or not the build has its own copy."""
    family = family_of(key)
    return (Event(EventKind.LIBRARY_CALL, f"`{name}`", span, family=family),) if family else ()
