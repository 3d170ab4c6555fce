"""A shape as the flat arrays that the compiled search reads. A word is two machine words, cells unsplit."""

from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from analysis.trails.cost import NEVER, UNIT
from analysis.trails.engines.matsui.shape import Shape
from analysis.trails.rules.table import TableRule
from primitives import LinearMap
from primitives.core import gf2

Integers = NDArray[np.int64]

CARRY = 16
"""In an addition, a bit's options depend on p and q there and below (4 bits), and on the sum's bit below."""


class Direction(NamedTuple):
    """A level is one S-box, or one bit of an addition. Its options are the ways on, cheapest first."""

    adds: bool
    permutes: bool
    size: int
    per_word: int
    high: int
    """The top bit of each cell of a machine word, and the bits below it."""
    low: int
    first: Integers
    """[level, value]: where the options start."""
    least: Integers
    """[level, value]: the cost that every option pays."""
    options: Integers
    """Rows of: further cost, the two words added to the next state, and the carry."""
    reach: Integers
    """[level]: the next round's cells that it feeds or, in an addition, the bits of p ^ q final after it."""
    kept: Integers
    """[bit]: what a bit of an addition's second operand adds to the next state."""


class Layout:
    def __init__(self, shape: Shape) -> None:
        self.shape, self.size = shape, shape.cell_size
        self.per_word = 1 if shape.adds else 64 // self.size
        self._split = self.per_word * self.size

    def pack(self, words: Iterable[int]) -> Integers:
        rows = [(word & (1 << self._split) - 1, word >> self._split) for word in words]
        return np.array(rows, np.uint64).reshape(-1, 2).view(np.int64)

    def unpack(self, low: int, high: int) -> int:
        return int(low) % (1 << 64) | int(high) % (1 << 64) << self._split

    def costs(self, cell: int) -> Integers:
        rule = self.shape.rules[cell]
        assert isinstance(rule, TableRule)
        if self.shape.measure == "weight":
            return rule.costs
        return np.where(rule.costs < 0, -1, UNIT * (np.arange(len(rule.costs)) > 0)[:, None])

    def images(self, joint: LinearMap, cell: int) -> Integers:
        return self.pack(gf2.all_sums(joint.columns[cell * self.size : (cell + 1) * self.size]))

    def direction(self, backward: bool) -> Direction:
        joint = self.shape.joint.inverse if backward else self.shape.joint
        tops = gf2.mask_of(range(self.size - 1, self._split, self.size))
        high, low = self.pack([tops, (1 << self._split) - 1 - tops])[:, 0].tolist()
        tables = self._addition(joint) if self.shape.adds else self._sboxes(joint, backward)
        kept = self.pack(joint.columns[self.size :])
        return Direction(self.shape.adds, self.shape.permutes_bits, self.size, self.per_word, high, low, *tables, kept)

    def _sboxes(self, joint: LinearMap, backward: bool) -> tuple[Integers, Integers, Integers, Integers]:
        first, least, options, reach, count = [], [], [], [], 0
        for cell in range(self.shape.cells):
            costs = self.costs(cell).T if backward else self.costs(cell)
            images = self.images(joint, cell)
            least.append(np.where(costs < 0, NEVER, costs).min(axis=1))
            a, b = np.nonzero(costs >= 0)
            order = np.lexsort((np.bitwise_count(images[b]).sum(axis=1), costs[a, b], a))
            a, b = a[order], b[order]
            options.append(np.column_stack([costs[a, b] - least[-1][a], images[b], 0 * b]))
            first.append(count + np.searchsorted(a, np.arange(len(costs) + 1)))
            count += len(a)
            fed = gf2.support(joint.columns[cell * self.size : (cell + 1) * self.size])
            reach.append(gf2.support(1 << bit - bit % self.size + self.size - 1 for bit in gf2.ones(fed)))
        return np.array(first), np.array(least), np.vstack(options), self.pack(reach)

    def _addition(self, joint: LinearMap) -> tuple[Integers, Integers, Integers, Integers]:
        size = self.size
        first, least = np.zeros((size, 2 * CARRY + 1), np.int64), np.zeros((size, 2 * CARRY), np.int64)
        options: list[list[int]] = []
        for bit, image in enumerate(self.pack(joint.columns[:size]).tolist()):
            price = UNIT * (bit < size - 1)
            for value, (r0, q, q0, p, p0) in enumerate(product((0, 1), repeat=5)):
                least[bit, value] = price * (p != q)
                for r in [p ^ q ^ r0] if p0 == q0 == r0 else [p, 1 - p]:
                    options.append([price * (p == q != r), image[0] * r, image[1] * r, CARRY * r])
                first[bit, value + 1] = len(options)
            first[bit + 1 : bit + 2, 0] = len(options)
        unequal = [(column ^ column >> size) & (1 << size - 1) - 1 for column in joint.columns[:size]]
        final = [(1 << size - 1) - 1 & ~gf2.support(unequal[bit + 1 :]) for bit in range(size)]
        return first, least, np.array(options), self.pack(final)
