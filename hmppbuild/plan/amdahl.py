"""Answers the first question: is a GPU worth it?"""

from collections.abc import Sequence

from hmppbuild.plan.entries import LARGEST_CEILING, Answer, Ceiling, Speedup, Split
from hmppbuild.plan.roofline import is_futile

_WORTHWHILE = 3.0
"""A port that cannot triple the speed seldom repays its cost."""
_ENOUGH = 1 - 1 / _WORTHWHILE
"""The share of the run that must move for that."""


def ceiling_of(split: Split) -> Ceiling:
    def bound(share: float) -> float:
        return round(1 / max(1 - share, 1 / LARGEST_CEILING), 2)

    return Ceiling(bound(split.parallel), bound(split.parallel + split.conditional))


def conclude(
    split: Split | None, gains: Sequence[tuple[float, Speedup]], input_output: float = 0.0
) -> tuple[Answer, str]:
    """`gains` has the share and the speed-up of each kernel that the model covers.

    `input_output` is the share of the run that reads and writes files, in a loop or not.
    """
    if split is None:
        return Answer.NO_PROFILE, "Only a profile can tell whether a GPU is worth it."
    claimed, stuck = split.parallel + split.conditional, split.serial + split.unknown
    futile = sum(share for share, speedup in gains if is_futile(speedup))
    if claimed >= _ENOUGH > claimed - futile:
        return Answer.UNLIKELY, (
            f"A GPU is unlikely to pay here: {claimed:.0%} of the time is in loops that can run in "
            f"parallel, but {futile:.0%} is in kernels that the model finds no faster on it."
        )
    if split.parallel >= _ENOUGH:
        return Answer.YES, (
            f"A GPU is worth it: {split.parallel:.0%} of the time is in parallel loops"
            + (f", and {split.conditional:.0%} more if assumptions hold." if _seen(split) else ".")
        )
    if claimed >= _ENOUGH:
        return Answer.IF_ASSUMPTIONS_HOLD, (
            f"A GPU is worth it if the assumptions hold: {claimed:.0%} of the time is then in "
            f"parallel loops, and {split.parallel:.0%} is without them."
        )
    if input_output > 1 - _ENOUGH:
        return Answer.UNLIKELY, (
            f"A GPU is unlikely to pay: at least {input_output:.0%} of the time is input and "
            f"output, and {claimed:.0%} is in loops that can run in parallel. Read and write less, "
            "or in binary."
        )
    if claimed + stuck >= _ENOUGH:
        return Answer.AFTER_CHANGES, (
            f"A GPU is not worth it as the code stands: {stuck:.0%} of the time is in loops that "
            "are serial or undecided. Change those first."
        )
    if claimed and claimed >= _ENOUGH * (1 - split.waiting):
        return Answer.AFTER_CHANGES, (
            f"A GPU is not worth it as the run stands: {split.waiting:.0%} of the time is spent "
            f"waiting, though {claimed / (1 - split.waiting):.0%} of the rest can run in parallel. "
            "Look at the balance first, and that each rank and thread has a core."
        )
    rest = "waiting" if split.waiting > split.outside_loops else "outside the analysed loops"
    return Answer.UNLIKELY, (
        f"A GPU is unlikely to pay: {max(split.waiting, split.outside_loops):.0%} of the time is "
        f"spent {rest}, and {claimed:.0%} in loops that can run in parallel."
    )


def _seen(split: Split) -> bool:
    return split.conditional >= 0.005
