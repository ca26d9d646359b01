"""Brings a C header that sets or advances more than its index into canonical form.

The other settings move to just before the loop, in a block of their own. The other steps are
dropped, and `counters` gives each a closed form at the start of the body, which `continue` cannot
skip.
"""

import re
from collections.abc import Iterable

from hmppbuild import ir
from hmppbuild.backend.text.code import Extras, not_canonical
from hmppbuild.backend.text.source import Edit
from hmppbuild.ir.walk import variables_in
from hmppbuild.transform.refusal import Refusal
from hmppbuild.transform.site import LoopSite

_SET_IT = "Set it before the loop."


def extras_of(site: LoopSite) -> Extras | None:
    return site.code.control(site.loop.loop).extras


def settings_of(site: LoopSite) -> dict[ir.Variable, ir.Expression]:
    """The value that the header gives to each variable but the index."""
    control, index = site.loop.loop.control, site.code.control(site.loop.loop).index
    return {
        each.target.variable: each.value
        for each in (control.start if isinstance(control, ir.Tested) else ())
        if isinstance(each, ir.Assign) and isinstance(each.target, ir.Name)
        if each.target.variable.name != index
    }


def moved_names(site: LoopSite) -> set[str]:
    """Those that mean something else at the directive than they did before the loop."""
    extras, index = extras_of(site), site.code.control(site.loop.loop).index
    return {each.name for each in extras.settings} - {index} if extras else set()


def check_extras(site: LoopSite, extras: Extras) -> None:
    """The text has to tell the whole story, and each step to be a counter's."""
    control, judgement = site.loop.loop.control, site.loop.judgement
    assert isinstance(control, ir.Tested)
    declared = [each.variable.name for each in control.start if isinstance(each, ir.Declare)]
    names = [each.name for each in extras.settings]
    starts = (each for each in control.start if not isinstance(each, ir.Declare))
    if (
        _targets(starts) != [each.name for each in extras.settings if each.value]
        or _targets(control.after) != list(extras.advanced)
        or declared != (names if extras.specifiers else [])
        or len(set(names)) < len(names)
    ):
        raise Refusal(
            "its header has calls or side effects, or sets more than plain variables",
            "Move those before the loop, or into its body.",
        )
    counters = {site.code.control(site.loop.loop).index}
    counters.update(each.variable for each in judgement.clauses.linear)
    if others := set(extras.advanced) - counters:
        raise Refusal(
            f"its header changes `{min(others)}`, which is no counter", "Change it in the body."
        )
    for variable in settings_of(site) if site.model.offloads else ():
        stays = isinstance(variable.type, ir.PointerType) and variable.name not in extras.advanced
        is_plain = isinstance(variable.type, ir.IntegerType | ir.FloatType | ir.PointerType)
        is_own = variable.storage is ir.Storage.AUTOMATIC and not variable.addressable
        if stays or not (is_plain and is_own):
            raise Refusal(f"its header sets `{variable.name}`, which a device would miss", _SET_IT)


def rewritten(site: LoopSite, extras: Extras) -> tuple[str, list[Edit]]:
    """The statement that goes before the loop, if any, and the changes to the header."""
    control, index = site.loop.loop.control, site.code.control(site.loop.loop).index
    assert isinstance(control, ir.Tested)
    reads = {each.name: set(each.words) for each in extras.settings}
    for each in control.start:
        if isinstance(each, ir.Assign):
            reads[_targets([each])[0]].update(v.name for v in variables_in(each.value))
    names = list(reads)
    own = names.index(index)
    # The index is now set last. Where another needs its value, it is set twice.
    is_needed = any(index in reads[name] for name in names[own + 1 :])
    if not reads[index].isdisjoint(names[own:]) or (
        is_needed and extras.specifiers and any(index in reads[name] for name in names[:own])
    ):
        raise not_canonical()
    moved = ", ".join(each.text for each in extras.settings if is_needed or each.name != index)
    kept = f"{extras.specifiers} {extras.settings[own].text}".lstrip()
    if is_needed:
        kept = f"{index} = {extras.settings[own].value}"
    statement = f"{extras.specifiers} {moved};".lstrip() if moved else ""
    return statement, [Edit(*extras.start, kept), Edit(*extras.steps, extras.step)]


def check_unmoved(site: LoopSite, texts: Iterable[str]) -> None:
    """Refuse extents and steps that were worked out in a name which the header then sets."""
    used = {name for text in texts for name in re.findall(r"(?<![\w$.])(?<!->)[\w$]+", text)}
    if clash := used & moved_names(site):
        raise Refusal(
            f"its header sets `{min(clash)}`, on which an extent or a step depends", _SET_IT
        )


def _targets(statements: Iterable[ir.Statement]) -> list[str]:
    """An empty name stands for all but an assignment to a variable."""
    return [
        each.target.variable.name
        if isinstance(each, ir.Assign) and isinstance(each.target, ir.Name)
        else ""
        for each in statements
    ]
