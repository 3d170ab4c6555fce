"""Matsui's search, started from each trail's narrowest round.

Trails fall into classes by the width of that round: its active S-boxes, or the weight of its addition. A
class has few seeds to start from, and its own bounds for fewer rounds, which are higher than the general
ones and so prune more. Wide classes are soon too heavy to matter.
"""

from collections import defaultdict
from dataclasses import dataclass
from operator import add

import numpy as np

from analysis.runtime.clock import Clock
from analysis.trails.cost import NEVER, UNIT, number
from analysis.trails.engines.engine import Engine, core, plain
from analysis.trails.engines.matsui.kernel import Side
from analysis.trails.engines.matsui.shape import Shape, anchor, path_of
from analysis.trails.engines.matsui.workers import Rounds, Workers
from analysis.trails.link import Window

_CLOSE = 3 * UNIT
_REDONE = 6
"""How many rounds at one end of a shorter trail are searched afresh when it is extended."""


@dataclass
class _Class:
    """What is known of the trails of one length with no round narrower than some width."""

    lower: int = 0
    upper: int = NEVER
    trail: Rounds = ()

    def offer(self, trail: Rounds) -> None:
        if trail and (cost := sum(one.cost for one in trail)) < self.upper:
            self.trail, self.upper = trail, cost


class MatsuiEngine(Engine):
    name = "branch and bound"

    def __init__(self, clock: Clock, shape: Shape) -> None:
        super().__init__(clock)
        self._workers = Workers(shape, clock)
        self._widths = range(shape.cell_size) if shape.adds else range(1, shape.cells + 1)
        self._classes: defaultdict[tuple[int, int], _Class] = defaultdict(_Class)
        self._known_floors: dict[int, list[int]] = {width: [0] for width in self._widths}

    def takes(self, window: Window) -> bool:
        return window == plain(window) or anchor(window) is not None

    def known(self, window: Window) -> int:
        return max(super().known(window), self._floors(self._widths[0], len(core(plain(window))))[-1])

    lower = known

    def solve(self, window: Window) -> None:
        if fixed := anchor(window):
            self._solve_from(window, *fixed)
            return
        rounds, width = len(core(window)), self._widths[0]
        try:
            for length in range(1, rounds + 1):
                self._settle(width, length, self.cap(window) if length == rounds else NEVER)
        finally:
            # If the time ran out, the longest trail so far goes on greedily.
            self._offer(window, max((self._classes[width, length].trail for length in range(1, rounds + 1)), key=len))
            self.best[window].lower = self.known(window)

    def _solve_from(self, window: Window, word: int, backward: bool) -> None:
        best, rounds, width = self.best[window], len(core(plain(window))), self._widths[0]
        for length in range(1, rounds):
            self._settle(width, length, NEVER)
        best.lower = self.known(window)
        while not best.proved and not self.is_settled(window):
            self.clock.progress = f"{rounds} rounds: at least {number(best.lower):g}"
            self._offer(
                window,
                self._workers.from_word(word, backward, self._side(width, backward, rounds), best.lower + UNIT - 1),
            )
            best.lower = best.found.cost if best.found else best.lower + UNIT

    def _offer(self, window: Window, trail: Rounds) -> None:
        if trail:
            self.best[window].offer(window, path_of(plain(window), trail[0].entry, [one.exit for one in trail]))

    def _floors(self, width: int, rounds: int) -> list[int]:
        """Bounds for 0 to `rounds` rounds of a class: its own, those of the classes that contain it, and their sums."""
        if width not in self._widths:
            return [0] + [NEVER] * rounds
        floors = self._known_floors[width][:]
        for r in range(len(floors), rounds + 1):
            own = max(self._classes[w, r].lower for w in range(self._widths[0], width + 1))
            joined = max(map(add, floors[1:], floors[:0:-1]), default=width * self._workers.cheapest)
            floors.append(min(max(own, joined), NEVER))
        self._known_floors[width] = floors
        return floors[: rounds + 1]

    def _side(self, width: int, backward: bool, rounds: int) -> Side:
        floors = np.array(self._floors(width, rounds))
        return Side(width, (2 * width + backward) << 16, floors, self._workers.cheapest)

    def _settle(self, width: int, rounds: int, cap: int) -> None:
        """Find the class's optimum, or show that it is over `cap`."""
        found = self._classes[width, rounds]
        found.lower = max(found.lower, self._floors(width, rounds)[-1])
        if found.lower <= cap and not found.trail:
            self._extend(width, rounds)
        while found.lower <= cap and found.lower < found.upper:
            if width == self._widths[0]:
                self.clock.progress = f"{rounds} rounds: at least {number(found.lower):g}"
            # A trail close to the bound is usually the optimum, and then one search is enough to prove it.
            reach = found.upper if found.upper - found.lower <= _CLOSE else found.lower + UNIT
            target = min(reach, cap + 1) - 1
            found.offer(self._settle_wider(width + 1, rounds, target).trail)
            # The seed is the first round of this width, so the rounds before it are wider.
            sides = self._side(width, False, rounds), self._side(width + 1, True, rounds - 1)
            found.offer(self._workers.through_seeds(sides, found.lower, min(target, found.upper - 1)))
            found.lower = min(target + 1, found.upper)
            self._known_floors = {w: floors[:rounds] for w, floors in self._known_floors.items()}

    def _settle_wider(self, width: int, rounds: int, target: int) -> _Class:
        """Solve ever longer pieces, each only as far as needed for their sum to pass the target."""
        for length in range(1, rounds + 1):
            floors = self._floors(width, rounds)
            if floors[-1] > target:
                break
            pieces, rest = divmod(rounds, length)
            cap = (target - floors[rest]) // pieces
            # Caps that creep up by fractions would repeat the search each time.
            self._settle(width, length, cap if length == rounds else cap | UNIT - 1)
        return self._classes[width, rounds]

    def _extend(self, width: int, rounds: int) -> None:
        """Lengthen shorter optima. That often meets the new one, and then its last and dearest unit needs no search."""
        found = self._classes[width, rounds]
        for redone in range(1, min(_REDONE, rounds - 1) + 1):
            sides = self._side(width, False, redone), self._side(width, True, redone)
            for shorter in (self._classes[width, rounds - i].trail for i in range(1, min(redone, 2) + 1)):
                for backward, kept in enumerate((shorter[: rounds - redone], shorter[redone - rounds :])):
                    if kept and found.lower < found.upper:
                        found.offer(self._workers.lengthen(kept, bool(backward), sides[backward], found.upper - 1))
