"""The ranges that the numbers of a stored run must lie in. msgspec checks them on reading."""

from typing import Annotated

from msgspec import Meta

_LARGEST = 1e100
"""Sums and products of numbers below it stay finite."""

Finite = Annotated[float, Meta(gt=-_LARGEST, lt=_LARGEST)]
Amount = Annotated[float, Meta(ge=0, lt=_LARGEST)]
Count = Annotated[int, Meta(ge=0)]
PositiveCount = Annotated[int, Meta(gt=0)]
