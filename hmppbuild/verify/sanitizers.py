"""Reads the logs of ThreadSanitizer and AddressSanitizer, from GCC's and LLVM's runtimes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

FRAME_FORMAT = "'#%n|%l|%s'"
"""For `stack_trace_format`. The default differs between runtimes, and hides a path's blanks."""
RACE, LOCK_ORDER = "data race", "lock-order-inversion"

_HEADING = re.compile(r"(?:WARNING|ERROR): (?:Thread|Address)Sanitizer: (data race|[\w-]+)")
_FRAME = re.compile(r"\s*#\d+\|(\d{1,9})\|(.*)")
_ACCESS = re.compile(r"\s*(?:Previous )?(?:atomic )?(read|write) of size", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class SanitizerEvent:
    """One access, lock operation or crash in a sanitizer's report, with its call stack."""

    action: str
    """`read`, `write` or `lock`. Empty for the place of a crash."""
    frames: tuple[tuple[str, int], ...]
    """Files and lines, innermost first."""


@dataclass(frozen=True, slots=True)
class Alarm:
    """One error that a sanitizer reported, such as a data race, with the accesses involved."""

    kind: str
    """In the sanitizer's words."""
    events: tuple[SanitizerEvent, ...]


def read_alarms(log: str) -> Iterator[Alarm]:
    parts = _HEADING.split(log)
    for kind, body in zip(parts[1::2], parts[2::2], strict=True):
        stacks: list[tuple[str, list[tuple[str, int]]]] = []
        title = ""
        for line in body.partition("SUMMARY:")[0].split("\n"):
            if not (frame := _FRAME.match(line)):
                title = line
                continue
            if line.lstrip().startswith("#0|") or not stacks:
                stacks.append((_action(title), []))
            stacks[-1][1].append((frame[2], int(frame[1])))
        # Later stacks without an action tell where memory and threads were made.
        wanted = [stack for stack in stacks if stack[0]] or stacks[:1]
        yield Alarm(kind, tuple(SanitizerEvent(action, tuple(frames)) for action, frames in wanted))


def _action(title: str) -> str:
    if access := _ACCESS.match(title):
        return access[1].lower()
    return "lock" if "acquired here while holding" in title else ""
