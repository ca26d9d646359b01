"""A local variable that stands in for a member, which no reduction clause can name.

It is loaded before the loop and stored after it. The verdict has shown that nothing but the
updates touches the member, so it is enough that each of those can be renamed.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass

from hmppbuild import ir
from hmppbuild.analysis.execution.trace import Access
from hmppbuild.analysis.findings import Reduction
from hmppbuild.backend.text.c import CCode
from hmppbuild.backend.text.fortran import FortranCode
from hmppbuild.backend.text.source import Edit
from hmppbuild.ir.walk import parts_of, subexpressions, variables_in
from hmppbuild.transform.counters import unused_name
from hmppbuild.transform.derived_types import name_for
from hmppbuild.transform.program import names_in
from hmppbuild.transform.refusal import Refusal
from hmppbuild.transform.site import LoopSite

_FUNCTIONS = re.compile(r"if|(fmax|fmin|fma)[fl]?")
"""Any other name before a bracket may be a macro's."""


@dataclass(frozen=True, slots=True)
class Accumulator:
    variable: ir.Variable
    member: ir.Member
    before: tuple[str, ...]
    after: tuple[str, ...]
    edits: tuple[Edit, ...]
    needs_iteration: bool
    """The member may not exist unless the loop runs."""


def accumulator_for(
    site: LoopSite, reduction: Reduction, taken: Collection[str]
) -> Accumulator | None:
    """None unless the target is a member. Raises `Refusal`."""
    accesses = site.loop.record.accesses
    own = (a for a in accesses if a.update and a.via is None and a.span.text == reduction.element)
    first = next((a for a in own if a.root in site.loop.judgement.reduced), None)
    if not (first and isinstance(member := first.place, ir.Member)):
        return None
    text = first.span.text
    updates = [
        a for a in accesses if a.root is first.root and a.address.steps == first.address.steps
    ]
    if any(a.via or a.update != reduction.op or a.place != member for a in updates):
        raise _refusal(text, "a callee or another name reaches it too")
    if member.cell or not _is_number(member.type):
        raise _refusal(text, "it is no plain number of its own")
    name = _name(site, member, taken)
    spans = {each.span for each in updates}
    uses = {part.span for part in parts_of((site.loop.loop,)) if part == member}
    if not uses <= spans:
        raise _refusal(text, "the loop also uses it otherwise")
    edits = {_edit(site, span, member, name) for span in uses}
    tests = [] if any(_is_certain(site, each) for each in updates) else _tests(site, member, text)
    if site.is_c:
        test = " && ".join(tests)
        value = f"{test} ? {text} : 0" if test else text
        before: tuple[str, ...] = "{", f"__typeof__({text}) {name} = {value};"
        after = f"{f'if ({test}) ' * bool(test)}{text} = {name};", "}"
    else:
        if any(each.variable.name == "kind" for each in names_in(_body(site))):
            raise _refusal(text, "a variable hides the intrinsic `kind`")
        type_ = "integer" if isinstance(member.type, ir.IntegerType) else "real"
        before = "block", f"{type_}(kind({text})) :: {name}", f"{name} = {text}"
        after = f"{text} = {name}", "end block"
    return Accumulator(
        ir.Variable(name, name, member.type, ir.Storage.AUTOMATIC),
        member,
        before,
        after,
        tuple(sorted(edits, key=lambda edit: edit.start)),
        not site.is_c
        or any(isinstance(p, ir.Dereference | ir.Index) for p in subexpressions(member)),
    )


def _body(site: LoopSite) -> ir.Block:
    return site.studied.definition.function.body


def _is_number(type_: ir.Type) -> bool:
    is_real = isinstance(type_, ir.FloatType) and not type_.complex
    return (is_real or isinstance(type_, ir.IntegerType)) and getattr(type_, "size", 0) in (4, 8)


def _name(site: LoopSite, member: ir.Member, taken: Collection[str]) -> str:
    if site.is_c:
        return unused_name(site, f"{member.name}_local", taken)
    known = {each.variable.name for each in names_in(_body(site))}
    return name_for("".join(member.span.text.lower().split()), site.code, {*taken, *known})


def _edit(site: LoopSite, span: ir.Span, member: ir.Member, name: str) -> Edit:
    code = site.code
    start = code.source.offset(span.line, span.column)
    text = code.source.text[start : code.source.offset(span.end_line, span.end_column)]
    path = "".join((text if site.is_c else text.lower()).split())
    if (
        span.macro
        or span.file != site.loop.loop.span.file
        or text != span.text
        or path.count("(") != path.count(")")
        or not re.fullmatch(rf".+(\.|->|%){re.escape(member.name)}", path)
        or not {v.name for v in variables_in(member)} <= set(re.findall(r"[\w$]+", path))
        or (isinstance(code, CCode) and not all(map(_FUNCTIONS.fullmatch, code.callers(start))))
        or (not site.is_c and len(name) > len(text))
    ):
        raise _refusal(member.span.text, f"a macro or a line break hides it on line {span.line}")
    return Edit(
        start, start + len(text), name if isinstance(code, CCode) else code.in_place_of(text, name)
    )


def _is_certain(site: LoopSite, access: Access) -> bool:
    """Whether each iteration makes an access."""
    record = site.loop.record
    conditions = access.guard[len(record.guard) :]
    return access.frames[-1] is record.frame and all(c in record.frame.domain for c in conditions)


def _tests(site: LoopSite, member: ir.Member, text: str) -> list[str]:
    """The pointers on the way to a member that no iteration may update, and that may be null."""
    parts = list(subexpressions(member))
    pointers = [each.pointer for each in reversed(parts) if isinstance(each, ir.Dereference)]
    tests = [each.span.text for each in pointers if isinstance(each, ir.Name | ir.Member)]
    is_plain = all(isinstance(each, ir.Name | ir.Member | ir.Dereference) for each in parts)
    if (
        not is_plain
        or not all(tests)
        or len(tests) < len(pointers)
        or (isinstance(site.code, FortranCode) and not _exists(site.code, member.record))
    ):
        raise _refusal(text, "it need not exist if no iteration updates it")
    return tests


def _exists(code: FortranCode, record: ir.Place) -> bool:
    """The IR does not tell which scalars are allocatable, so the declaration has to be in sight."""
    if not isinstance(record, ir.Name):
        return False
    variable = record.variable
    doubt = rf"allocatable.*{re.escape(variable.name)}\b|^include|^submodule"
    return not (
        variable.optional
        or variable.storage is ir.Storage.STATIC
        or re.search(r"^\s*#\s*include", code.source.text, re.MULTILINE)
        or any(re.search(doubt, each.code) for each in code.sentences)
    )


def _refusal(text: str, cause: str) -> Refusal:
    return Refusal(
        f"no local variable can stand in for the member `{text}`, as {cause}",
        "Accumulate in a local scalar, and store that after the loop.",
    )
