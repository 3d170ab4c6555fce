"""For ciphers aligned to cells: take activity patterns in order of their bound, and fill each in by SAT."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from analysis.components.patterns import Cells, pattern_of
from analysis.runtime.clock import Clock
from analysis.trails.bit_link import BitLink, greedy_path, is_sbox
from analysis.trails.cell_link import CellLink, cell_link
from analysis.trails.cost import UNIT
from analysis.trails.ends import End
from analysis.trails.engines import dynamic
from analysis.trails.engines.engine import plain
from analysis.trails.engines.sat import SatEngine, Search
from analysis.trails.link import Path, Transitions, Window
from analysis.trails.restricted import Restricted
from analysis.trails.rules.table import TableRule

_MAX_PATTERNS = 500
"""Beyond this many the cell model is too loose to help, and the solver goes on by itself."""


def cheapest_box(window: Window) -> int:
    """The least cost of an active box; 0 if some are not S-boxes."""
    links = [link for link in set(plain(window)) if isinstance(link, BitLink)]
    rules = {box.operation for link in links for box in link.step.boxes}
    if not all(map(is_sbox, rules)) or not rules:
        return 0
    return (
        UNIT if links[0].measure == "active" else min(rule.levels[0] for rule in rules if isinstance(rule, TableRule))
    )


def cell_window(window: Window, cells: Cells) -> tuple[CellLink, ...]:
    return tuple(
        cell_link(link.step, cells, cells, (1 << len(cells)) - 1) for link in plain(window) if isinstance(link, BitLink)
    )


class Truncation:
    """The truncated trails that a window's trails follow, as the activity of each link's boxes."""

    def __init__(self, window: Window, cells: Cells, clock: Clock) -> None:
        first, last = window[0], window[-1]
        starts = _admitted(first.before if isinstance(first, Restricted) else (), cells)
        self._ends = _admitted(last.after if isinstance(last, Restricted) else (), cells)
        links = cell_window(window, cells)
        if self._ends is None:
            # Whatever follows the last boxes would only multiply the patterns.
            links = links[: max(i for i, link in enumerate(links) if link.has_boxes) + 1]
            links = (*links[:-1], cell_link(links[-1].step, cells, (), 0))
        self._length = len(links)
        self._node = dynamic.DynamicEngine(clock).node(links, starts)
        self.least = self._node.least + int(self._node.costs[self._ends or slice(None)].min())

    def crossings(self, active: int) -> Iterator[tuple[int, Transitions]]:
        """What each link can be, by its number, in some truncated trail with at most that many active boxes."""
        return ((self._length - 1 - depth, boxes) for depth, boxes in self._node.crossings(active, self._ends))

    def up_to(self, active: int) -> Iterator[tuple[Transitions, ...]]:
        seen = set()
        for path in self._node.paths(active, self._ends):
            if path.transitions not in seen:
                seen.add(path.transitions)
                yield path.transitions


def _admitted(ends: tuple[End, ...], cells: Cells) -> list[int] | None:
    if not ends:
        return None
    patterns = np.arange(1, 1 << len(cells))
    for end in ends:
        needed = pattern_of(end.value, cells)
        patterns = patterns[(patterns & needed == needed) & (patterns & ~pattern_of(end.value | end.open, cells) == 0)]
    return [int(pattern) for pattern in patterns]


class PatternEngine(SatEngine):
    name = "activity patterns and SAT"

    def __init__(self, clock: Clock, cells: Cells) -> None:
        super().__init__(clock)
        self._cells = cells
        self._counts = dynamic.DynamicEngine(clock)
        self._truncations: dict[Window, Truncation] = {}

    def solve(self, window: Window) -> None:
        self.prepare(window)
        # Unless ends or boxes are fixed there is a path, and a model without a budget could be far larger.
        if window == plain(window):
            self.best[window].offer(window, greedy_path(window))
        elif not self.any_path(window):
            return
        self.narrow(window, window)

    def prepare(self, window: Window) -> None:
        cheapest, links = cheapest_box(window), cell_window(window, self._cells)
        self._truncations[window] = Truncation(window, self._cells, self.clock)
        self.best[window].lower = max(self.best[window].lower, self._truncations[window].least * cheapest)
        for i in range(1, len(window)):
            for part in slice(i), slice(i, None):
                known = self.best[plain(window)[part]]
                known.lower = max(known.lower, self._counts.node(links[part]).least * cheapest)

    def search(self, window: Window, limit: int) -> Search:
        truncation, cheapest = self._truncations[window], cheapest_box(window)
        search = _PatternSearch(window, limit, *self.floors(window), self.clock, limit - truncation.least * cheapest)
        search.truncation, search.cheapest = truncation, cheapest
        return search


class _PatternSearch(Search):
    truncation: Truncation
    cheapest: int

    def __iter__(self) -> Iterator[Path]:
        patterns = self.truncation.up_to(self.limit // self.cheapest)
        for pattern in islice(patterns, _MAX_PATTERNS):
            yield from self.paths(self.activity(dict(enumerate(pattern))))
        if next(patterns, None):
            yield from self.paths([])
