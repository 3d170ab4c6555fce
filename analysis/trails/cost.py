"""Costs are fixed-point integers, so that searches add and compare them exactly."""

import math
from fractions import Fraction
from functools import cache
from typing import Literal, NamedTuple

from primitives import InputError

UNIT = 1 << 40
"""The cost of one active S-box, or of a factor of 1/2."""

NEVER = 1 << 58
"""More than any path costs."""

Measure = Literal["active", "weight"]


class Term(NamedTuple):
    """`cost` is paid if the literal holds."""

    literal: int
    cost: int


def cost_of(probability: Fraction) -> int:
    """-log2, rounded once for each prime factor: equal products have equal costs, however they are made up."""
    return _log2(probability.denominator) - _log2(probability.numerator)


def weight_of(probability: Fraction) -> float:
    """-log2, as an int where it is whole."""
    weight = math.log2(probability.denominator) - math.log2(probability.numerator)
    return round(weight) if probability.numerator == probability.denominator.bit_count() == 1 else weight


def within(weight: float) -> int:
    """The greatest cost of at most this weight, allowing for a weight copied from three printed decimals."""
    if not 0 <= weight < NEVER / UNIT:
        raise InputError(f"a weight is a non-negative number, not {weight}")
    return int(weight) * UNIT if weight == int(weight) else int((weight + 0.0005) * UNIT)


def number(cost: int) -> float:
    return cost / UNIT if cost % UNIT else cost // UNIT


@cache
def _log2(n: int) -> int:
    if n.bit_count() == 1:
        return (n.bit_length() - 1) * UNIT
    factor = next((p for p in range(2, math.isqrt(n) + 1) if n % p == 0), None)
    return _log2(factor) + _log2(n // factor) if factor else round(math.log2(n) * UNIT)
