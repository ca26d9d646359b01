"""The units that profilers write beside their figures."""

import re
from dataclasses import dataclass
from functools import lru_cache

SECOND, BYTE = "s", "byte"
_SMALL = {"": 1.0, "m": 1e-3, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "n": 1e-9}
_POWERS = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4, "p": 5}


@dataclass(frozen=True, slots=True)
class MetricUnit:
    """A profiler's unit, such as `Gbyte/s`, as a base unit and the factor that leads to it."""

    base: str
    """Such as `s`, `byte` or `byte/s`. An unknown unit is its own base."""
    factor: float = 1


@lru_cache(maxsize=1024)
def unit_of(text: str, kilo: int = 1024) -> MetricUnit:
    """`kilo` is the size of a `KB`: 1024 for nvprof, 1000 for nsys. ncu's `Kbyte` is 1000."""
    above, slash, below = text.strip().lower().partition("/")
    if slash:
        top, bottom = _simple(above, kilo), _simple(below, kilo)
        return MetricUnit(f"{top.base}/{bottom.base}", top.factor / bottom.factor)
    return _simple(above, kilo)


def _simple(text: str, kilo: int) -> MetricUnit:
    if found := re.fullmatch(r"([muµμn]?)s(?:ecs?|econds?)?", text):
        return MetricUnit(SECOND, _SMALL[found[1]])
    if found := re.fullmatch(r"([kmgtp]?)(b|ib|bytes?|hz)", text):
        step = {"b": kilo, "ib": 1024}.get(found[2], 1000)
        return MetricUnit("cycle/s" if found[2] == "hz" else BYTE, step ** _POWERS[found[1]])
    return MetricUnit(text)


def tidy(value: float) -> float:
    """Without the last digits' noise, which changes of unit and long sums leave."""
    return value if isinstance(value, int) or value.is_integer() else float(f"{value:.13g}")
