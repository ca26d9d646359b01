"""Random whole programs, apart from their language: arrays, and a time step that works on them."""

import math
import random
from dataclasses import dataclass, field

LENGTH = 400
ARRAY_BYTES = 8 * (LENGTH + 2)
"""Each array has a halo of one element at each end."""
_ELEMENT_BYTES = 8

KERNELS = "stencil", "combine", "fill", "sum", "maximum", "scatter", "gather", "mapped"
KERNELS += "statement", "work"
ON_ELEMENTS = "probe", "poke", "halo", "edge"
ON_ARRAYS = "recurrence", "dump", "unseen"


@dataclass
class Step:
    """One operation, or a construct around some."""

    kind: str
    number: int
    arrays: list[int]
    body: list["Step"] = field(default_factory=list)
    is_call: bool = False
    """Its code is in a procedure that is passed the arrays."""
    has_openmp: bool = False
    at: int = 1


@dataclass
class Program:
    homes: list[str]
    """Where each array lives."""
    step: list[Step]
    is_split: bool
    """The time loop is in a procedure, and not in the main program."""

    is_nested: bool = False
    """In Fortran, all is declared in the main program, and the procedures are internal to it."""

    def operations(self):
        """Each with how often it may run in a step."""
        pending = [(each, 1) for each in self.step]
        for each, times in pending:
            pending += ((inner, times * (1 + (each.kind == "cycle"))) for inner in each.body)
            yield each, times

    def most_bytes(self):
        """What a step may copy: all that the host touches, there and back, and some scalars."""
        cost = dict.fromkeys((*ON_ELEMENTS, "exit"), 8 * _ELEMENT_BYTES)
        cost |= dict.fromkeys(ON_ARRAYS, 2 * ARRAY_BYTES)
        cost |= dict.fromkeys(KERNELS, 6 * _ELEMENT_BYTES)
        kinds = {each.kind for each, _ in self.operations()}
        if kinds >= {"unseen", "swap"}:
            return math.inf  # No name is sure to stand for a block that unseen code may have kept.
        # Unseen code may keep what it is passed, and name what is in COMMON.
        cost["unseen"] *= len(self.homes)
        return sum(times * cost.get(each.kind, 0) for each, times in self.operations())


def draw(seed, homes):
    dice = random.Random(seed)
    numbers = iter(range(1, 1000))
    main = dice.choice(homes)
    chosen = [
        main if dice.random() < 0.6 else dice.choice(homes) for _ in range(dice.randint(3, 5))
    ]
    turns = [n for n, home in enumerate(chosen) if home in ("pointer", "member pointer")]

    def operation(kind, depth):
        step = Step(kind, next(numbers), dice.sample(range(len(chosen)), 3))
        step.is_call, step.has_openmp = dice.random() < 0.5, dice.random() < 0.2
        step.at = dice.randint(1, LENGTH)
        if kind == "swap":
            step.arrays = dice.sample(turns, 2)
        if kind in ("if", "cycle", "procedure"):
            step.body = block(dice.randint(1, 3), depth + 1)
        return step

    def block(count, depth):
        kinds = [*KERNELS, *KERNELS[:2] * 2, *ON_ELEMENTS, *ON_ARRAYS]
        kinds += ["swap"] * 3 * (len(turns) > 1) + ["exit"] * 2 * (not depth)
        kinds += ["if", "cycle", "procedure", "procedure"] * (depth < 2)
        return [operation(dice.choice(kinds), depth) for _ in range(count)]

    step = block(dice.randint(3, 7), 0)
    step.insert(dice.randint(0, len(step)), operation("stencil", 0))
    return Program(chosen, step, dice.random() < 0.5, is_nested=seed % 3 == 2)
