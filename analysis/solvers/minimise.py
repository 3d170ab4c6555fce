"""Short clauses for a truth table: all prime implicates, then a greedy cover."""

import heapq

import numpy as np
from numpy.typing import NDArray

Truth = NDArray[np.bool_]

_MAX_VARIABLES = 16
"""All cubes are tabulated, and there are 3^16 of them. Larger tables are split."""


def clauses(allowed: Truth, forbidden: Truth | None = None) -> list[tuple[int, ...]]:
    """Clauses that all allowed points satisfy and no forbidden one does. By default that is every other point.

    Variable i + 1 is bit i of the index into the flattened table.
    """
    allowed = allowed.reshape(-1)
    forbidden = ~allowed if forbidden is None else forbidden.reshape(-1)
    size = len(allowed).bit_length() - 1
    if size > _MAX_VARIABLES:
        halves = zip((size, -size), allowed.reshape(2, -1), forbidden.reshape(2, -1), strict=True)
        return [(*clause, literal) for literal, yes, no in halves for clause in clauses(yes, no)]
    return [
        tuple((size - axis) * (1 - 2 * digit) for axis, digit in enumerate(cube) if digit != 2)
        for cube in _cover(_primes(allowed, size), forbidden.reshape((2,) * size).copy())
    ]


def _primes(allowed: Truth, size: int) -> list[list[int]]:
    """The maximal cubes without an allowed point. Digit 2 is a free variable."""
    empty = ~allowed
    for axis in reversed(range(size)):
        halves = empty.reshape(1 << axis, 2, -1)
        empty = np.concatenate([halves, halves[:, :1] & halves[:, 1:]], axis=1)
    empty = empty.reshape(-1)
    prime = empty.copy()
    # Whole-array passes along the outer axes leave few enough cubes to test one by one along the inner ones.
    outer = max(size - 4, 0)
    for axis in range(outer):
        prime.reshape(3**axis, 3, -1)[:, :2] &= ~empty.reshape(3**axis, 3, -1)[:, 2:]
    cubes = np.flatnonzero(prime)
    for place in 3 ** np.arange(size - outer):
        digit = cubes // place % 3
        cubes = cubes[(digit == 2) | ~empty[cubes + (2 - digit) * place]]
    digits: list[list[int]] = (cubes[:, None] // 3 ** np.arange(size)[::-1] % 3).tolist()
    return digits


def _cover(cubes: list[list[int]], left: Truth) -> list[list[int]]:
    # A cube's gain only falls, so an old gain that is still right is the best there is.
    heap = [(-(1 << cube.count(2)), -cube.count(2), i) for i, cube in enumerate(cubes)]
    heapq.heapify(heap)
    selectors = (0, 1, slice(None))
    remaining = np.count_nonzero(left)
    chosen = []
    while remaining:
        _, free, i = heapq.heappop(heap)
        index = tuple([selectors[digit] for digit in cubes[i]])
        gain = int(np.count_nonzero(left[index]))
        if gain and heap and gain < -heap[0][0]:
            heapq.heappush(heap, (-gain, free, i))
        elif gain:
            left[index] = False
            remaining -= gain
            chosen.append(cubes[i])
    return chosen
