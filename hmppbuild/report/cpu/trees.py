"""The calling-context tree of a run, from the top down and from each function up."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from hmppbuild.report.cpu.branches import PathBranch, branches
from hmppbuild.report.cpu.contexts import CallingContext
from hmppbuild.report.cpu.entries import Tree, TreeNode, rounded
from hmppbuild.report.cpu.scopes import CallStep, Scopes

MOST_NODES = 4000
"""Each may have one more child, for all that was left out below it."""


def top_down(
    seconds: Mapping[CallingContext, float], scopes: Scopes
) -> tuple[Tree, dict[CallingContext, int]]:
    """Also gives the node in which each context ends."""
    contexts, weights = list(seconds), list(seconds.values())
    paths = [tuple(scopes.path(c.frames, c.waiting.kind if c.waiting else None)) for c in contexts]
    found = branches(paths, weights, MOST_NODES)
    nodes = tuple(
        _node(branch, scopes, _sum(weights, branch.ending), _sum(weights, branch.through))
        for branch in found
    )
    return nodes, {contexts[n]: index for index, b in enumerate(found) for n in b.ending}


def callers(seconds: Mapping[CallingContext, float], scopes: Scopes) -> Tree:
    """A recursive function counts once, under the caller of its outermost call."""
    total: dict[tuple[CallStep, ...], float] = defaultdict(float)
    own: dict[tuple[CallStep, ...], float] = defaultdict(float)
    for context, spent in seconds.items():
        waits = [None] * (len(context.frames) - 1) + [context.waiting and context.waiting.kind]
        above: tuple[CallStep, ...] = ()
        paths: dict[int, tuple[CallStep, ...]] = {}
        for frame, wait in zip(context.frames, waits, strict=True):
            scope = scopes.function(frame.function, False, wait)
            if scope not in paths:
                paths[scope] = (CallStep(scope), *above)
                total[paths[scope]] += spent
            above = (CallStep(scope, *scopes.site(frame.file, frame.line)), *above)
        own[paths[above[0].scope]] += spent
    totals, owns = list(total.values()), [own.get(path, 0.0) for path in total]
    root, *rest = branches(list(total), totals, MOST_NODES)
    # Functions overlap, so the totals of several do not add up to a time.
    return (
        _node(root, scopes, 0, sum(seconds.values())),
        *(
            _node(b, scopes, _sum(owns, b.through), _sum(totals, b.through))
            if b.step or b.parent
            else _node(b, scopes, _sum(owns, b.through), _sum(owns, b.through))
            for b in rest
        ),
    )


def _sum(weights: Sequence[float], numbers: Iterable[int]) -> float:
    return sum(weights[number] for number in numbers)


def _node(branch: PathBranch[CallStep], scopes: Scopes, own: float, total: float) -> TreeNode:
    step = scopes.step_of(branch)
    return TreeNode(branch.parent, step.scope, rounded(own), rounded(total), *step[1:])
