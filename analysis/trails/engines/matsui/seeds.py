"""The narrow rounds from which the search starts, in batches. Each is a forward state and a backward state."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from analysis.trails.engines.matsui.symmetry import symmetries
from analysis.trails.engines.matsui.tables import Direction, Integers, Layout
from primitives.core import gf2

_BATCH = 1 << 18


class SboxSeeds:
    """Entry words with a given number of active S-boxes, one for each pattern up to symmetry."""

    def __init__(self, layout: Layout, forward: Direction) -> None:
        shape = layout.shape
        self._moves = symmetries(shape)
        self._least = forward.least[:, 1:]
        self._cheapest = int(self._least.min())
        self._words = [
            np.hstack(
                [
                    layout.pack(v << cell * layout.size for v in range(1 << layout.size)),
                    layout.images(shape.joint.inverse, cell),
                ]
            )[1:]
            for cell in range(shape.cells)
        ]
        self._small: dict[int, tuple[int, Integers, Integers]] = {}

    def __call__(self, width: int, limit: int) -> Iterator[Integers]:
        """Those whose round can cost at most `limit`."""
        if width in self._small and self._small[width][0] >= limit:
            _, words, costs = self._small[width]
            yield words[: np.searchsorted(costs, limit, "right")]
            return
        parts: list[tuple[Integers, Integers]] = []
        whole = True
        for cells in self._patterns(width):
            for part in self._fill(np.zeros((1, 4), np.int64), np.zeros(1, np.int64), cells, limit):
                parts.append(part)
                if (len(parts) % 16 == 0 and sum(len(costs) for _, costs in parts) > _BATCH) or len(
                    part[1]
                ) > _BATCH // 16:
                    yield np.vstack([words for words, _ in parts])
                    parts, whole = [], False
        if parts:
            words, costs = map(np.concatenate, zip(*parts, strict=True))
            order = np.argsort(costs, kind="stable")
            if whole:
                self._small[width] = limit, words[order], costs[order]
            yield words[order]

    def _patterns(self, width: int) -> Iterator[tuple[int, ...]]:
        seen: set[int] = set()
        for cells in combinations(range(len(self._words)), width):
            if gf2.mask_of(cells) not in seen:
                seen.update(gf2.mask_of(move[cell] for cell in cells) for move in self._moves[1:])
                yield cells

    def _fill(
        self, words: Integers, costs: Integers, cells: tuple[int, ...], limit: int
    ) -> Iterator[tuple[Integers, Integers]]:
        if not cells:
            yield words, costs
            return
        step = max(_BATCH // self._least.shape[1], 1)
        for i in range(0, len(costs), step):
            longer = costs[i : i + step, None] + self._least[cells[0]]
            old, new = np.nonzero(longer + self._cheapest * (len(cells) - 1) <= limit)
            yield from self._fill(words[i + old] ^ self._words[cells[0]][new], longer[old, new], cells[1:], limit)


class AdditionSeeds:
    """Transitions (p, q) -> r of a given weight, as the states after and before the addition."""

    def __init__(self, layout: Layout) -> None:
        size, joint = layout.size, layout.shape.joint
        after, before = layout.pack(joint.columns), layout.pack(joint.inverse.columns)
        # What each of the eight values of (p, q, r) at a bit adds to the two states.
        self._words = [
            np.array(
                [
                    [
                        *(after[i] * (v >> 2) ^ after[size + i] * (v >> 1 & 1)),
                        *(before[i] * (v & 1) ^ before[size + i] * (v >> 1 & 1)),
                    ]
                    for v in range(8)
                ]
            )
            for i in range(size)
        ]
        odd = np.array([gf2.evaluate([7], v) for v in range(8)])
        self._follows = np.ones((8, 8), bool)
        self._follows[0], self._follows[7] = odd == 0, odd == 1
        self._small: dict[int, list[Integers]] = {}

    def __call__(self, width: int, limit: int) -> Iterator[Integers]:
        if width in self._small:
            yield from self._small[width]
            return
        kept: list[Integers] = []
        count = 0
        for words in self._fill(np.zeros((1, 4), np.int64), np.zeros(1, int), np.full(1, width), 0):
            words = words[words.any(axis=1)]
            count += len(words)
            kept = [*kept, words] if count <= 16 * _BATCH else []
            yield words
        if kept:
            self._small[width] = kept

    def _fill(self, words: Integers, last: Integers, left: Integers, bit: int) -> Iterator[Integers]:
        remaining = len(self._words) - 1 - bit
        if remaining < 0:
            yield words
            return
        price = np.array([0, 1, 1, 1, 1, 1, 1, 0]) * (remaining > 0)
        for i in range(0, len(last), _BATCH):
            rest = left[i : i + _BATCH, None] - price
            old, new = np.nonzero(self._follows[last[i : i + _BATCH]] & (rest >= 0) & (rest <= max(remaining - 1, 0)))
            yield from self._fill(words[i + old] ^ self._words[bit][new], new, rest[old, new], bit + 1)
