"""Which activity patterns a linear code has: the exact cell-level behaviour of a linear map.

A code is a list of cells, each a tuple of linear forms in the same free variables. A pattern has bit i set
if cell i is non-zero.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from analysis.runtime.clock import Clock
from primitives import InputError
from primitives.core import gf2

Code = tuple[tuple[int, ...], ...]
Cells = tuple[tuple[int, ...], ...]
"""The bit positions of each cell."""

MAX_EXACT_CELLS = 16


def regular_cells(size: int, cell_size: int, bitsliced: bool = False) -> Cells:
    """Groups of adjacent bits or, if bitsliced, bit j of each of `cell_size` rows."""
    if cell_size < 1 or size % cell_size:
        raise InputError(f"{size} bits do not split into {cell_size}-bit cells")
    count = size // cell_size
    if bitsliced:
        return tuple(tuple(range(j, size, count)) for j in range(count))
    return tuple(tuple(range(j * cell_size, (j + 1) * cell_size)) for j in range(count))


def pattern_of(value: int, cells: Cells) -> int:
    return sum(bool(value & gf2.mask_of(cell)) << i for i, cell in enumerate(cells))


def graph_code(rows: Sequence[int], inputs: Cells, outputs: Cells) -> Code:
    """The words (x, Mx): the input cells, then the output cells."""
    return (
        *(tuple(1 << i for i in cell) for cell in inputs),
        *(tuple(rows[i] for i in cell) for cell in outputs),
    )


def blocks(code: Code) -> Iterator[tuple[list[int], Code]]:
    """The independent parts of a code: their cells, and their own codes, renumbered so that equal parts are equal."""
    for members in gf2.connected([gf2.support(cell) for cell in code]):
        used = (variable for i in members for form in code[i] for variable in gf2.ones(form))
        number = {variable: n for n, variable in enumerate(dict.fromkeys(used))}
        yield (
            members,
            tuple(tuple(gf2.mask_of(number[v] for v in gf2.ones(form)) for form in code[i]) for i in members),
        )


@lru_cache(maxsize=256)
def supports(code: Code) -> NDArray[np.bool_]:
    """For each pattern, whether some codeword has exactly that one."""
    ranks = _ranks(code)
    # Words within a pattern are those that vanish on its complement. Moebius inversion leaves the exact counts.
    dimensions = ranks[-1] - ranks[::-1]
    kind = np.uint64 if ranks[-1] <= 64 else object  # exact counts stay below 2^64, so wrapping does no harm
    counts = np.ones(len(ranks), kind) << dimensions.astype(kind)
    for cell in range(len(code)):
        pairs = counts.reshape(-1, 2, 1 << cell)
        pairs[:, 1] -= pairs[:, 0]
    return np.asarray(counts != 0)


def _ranks(code: Code) -> NDArray[np.int64]:
    """The rank of the forms of every set of cells, by one Gaussian elimination that forks at each cell."""
    forms = [form for cell in code for form in cell]
    rest = np.array(forms, np.uint64 if max(forms, default=0) >> 64 == 0 else object)[:, None]
    ranks = np.zeros(1, np.int64)
    for cell in code:
        reduced, gained = rest, ranks
        for _ in cell:
            form, reduced = reduced[0], reduced[1:]
            reduced = np.where(reduced & (form & -form) != 0, reduced ^ form, reduced)
            gained = gained + (form != 0)
        rest, ranks = np.hstack([rest[len(cell) :], reduced]), np.concatenate([ranks, gained])
    return ranks


def min_weight(code: Code, inputs: int, effort: float, clock: Clock) -> Iterator[tuple[int, int]]:
    """Narrowing bounds on the fewest active cells of a non-zero word of one block.

    The first `inputs` cells are free. A large block is searched by the weight of its lighter side, until
    that would take more than `effort` words.
    """
    if len(code) <= MAX_EXACT_CELLS:
        least = int(np.bitwise_count(np.flatnonzero(supports(code))[1:]).min())
        yield least, least
        return
    sides = [side for cells in (code[:inputs], code[inputs:]) if (side := _generators(code, cells))]
    best, words = len(code), 1.0
    for weight in range(1, inputs + 1):
        words *= (inputs - weight + 1) / weight * len(sides[0][0])
        if words > effort and weight > 1:
            return
        for side in sides:
            best = min(best, _lightest(np.zeros(len(code), np.uint16), side, weight, clock))
        lower = best if weight == inputs else min(best, len(sides) * (weight + 1))
        yield lower, best
        if lower == best:
            return


def _generators(code: Code, side: Code) -> list[NDArray[np.uint16]] | None:
    """For each cell of a side, the words in which it is that side's only active one; None unless the side is free."""
    basis = gf2.Basis(form for cell in side for form in cell)
    solved = [basis.solve(cell) for cell in code]
    if basis.kernel or None in solved:
        return None
    tables, first = [], 0
    for cell in side:
        table = np.zeros((1, len(code)), np.uint16)
        for bit in range(first, first + len(cell)):
            word = np.array([gf2.evaluate(forms or (), 1 << bit) for forms in solved], np.uint16)
            table = np.vstack([table, table ^ word])
        tables.append(table[1:])
        first += len(cell)
    return tables


def _lightest(word: NDArray[np.uint16], tables: list[NDArray[np.uint16]], weight: int, clock: Clock) -> int:
    clock.check()
    if len(tables) < weight:
        return len(word)
    if weight == 1:
        return int(np.count_nonzero(np.vstack(tables) ^ word, axis=1).min())
    return min(
        _lightest(word ^ row, tables[i + 1 :], weight - 1, clock) for i, rows in enumerate(tables) for row in rows
    )
