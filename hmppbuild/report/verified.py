"""What `hmppbuild verify` found: as text, and as advice while the sources are those that it saw."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path

from hmppbuild.analysis.findings import Advice, Severity, UnitFindings
from hmppbuild.report.wording import printable
from hmppbuild.store.verifications import Verification
from hmppbuild.verify.results import CheckState, Fault, Outcome, PatchedLine


def outcome_text(patch: str, outcome: Outcome) -> str:
    models = " and ".join(sorted(model.value for model in outcome.models)) or "no directives"
    lines = [f"{patch} ({models})"]
    for check in outcome.checks:
        first, *rest = check.detail.split("\n")
        lines.append(f"  {check.name:<10} {check.state.value:<12} {first}")
        lines += [f"{'':<26}{line}" for line in rest]
    times = f"Time on the CPU: original {outcome.original_seconds:.3f} s"
    if outcome.patched_seconds is not None:
        times += f", patched {outcome.patched_seconds:.3f} s, with up to {outcome.threads} threads"
    return printable("\n".join([*lines, f"{times}.", _verdict(outcome)]))


def _verdict(outcome: Outcome) -> str:
    def named(state: CheckState) -> str:
        return ", ".join(check.name for check in outcome.checks if check.state is state)

    if failed := named(CheckState.FAILED):
        return f"Failed: {failed}."
    if any(check.objects for check in outcome.checks):
        return "Not verified: the results were not checked."
    unchecked = named(CheckState.UNCHECKED)
    return f"Passed: {named(CheckState.PASSED)}." + (
        f" Not checked: {unchecked}." if unchecked else ""
    )


def verified_findings(
    verification: Verification, units: Iterable[UnitFindings]
) -> tuple[UnitFindings, tuple[str, ...]]:
    """The advice, to be merged like a unit's, and notices. `units` name the functions."""
    functions = [function for unit in units for function in unit.functions]
    spellings = {str(Path(file).resolve()): file for file in {f.file for f in functions}}
    advice = []
    for fault in verification.faults:
        lines = [line for place in fault.places if (line := _line_today(place))]
        if not lines or len(lines) < len(fault.places) or fault.places[0].file not in spellings:
            continue
        file, line = spellings[fault.places[0].file], lines[0]
        around = [f for f in functions if f.file == file and f.line <= line <= f.end_line]
        name = max(around, key=lambda function: function.line).name if around else ""
        message = f"with `{verification.patch}`, ThreadSanitizer saw {describe(fault, lines)}"
        advice.append(Advice(fault.rule, Severity.BLOCKER, file, line, name, message))
    return UnitFindings(advice=tuple(advice)), verification.notices


def describe(fault: Fault, lines: Sequence[int]) -> str:
    places = [f"{Path(p.file).name}:{line}" for p, line in zip(fault.places, lines, strict=True)]
    if fault.rule == "lock-order":
        return f"locks taken in opposite orders, which can deadlock, at {' and '.join(places)}"
    accesses = (f"a {p.action} at {at}" for p, at in zip(fault.places, places, strict=True))
    return f"a race {'between' if places[1:] else 'on'} {' and '.join(accesses)}"


def _line_today(place: PatchedLine) -> int | None:
    try:
        digest = hashlib.sha256(Path(place.file).read_bytes()).hexdigest()
    except (OSError, ValueError):
        return None
    return {version.sha256: version.line for version in (place.original, place.patched)}.get(digest)
