"""Runs the compiled search on every core, and turns what it finds into rounds."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from analysis.runtime.clock import Clock
from analysis.runtime.compiled import THREADS
from analysis.trails.cost import NEVER, UNIT
from analysis.trails.engines.matsui import kernel
from analysis.trails.engines.matsui.kernel import Side
from analysis.trails.engines.matsui.seeds import AdditionSeeds, SboxSeeds
from analysis.trails.engines.matsui.shape import Shape
from analysis.trails.engines.matsui.tables import Integers, Layout

_TABLE_BYTES = 1 << 29
_LENGTHEN_EFFORT = 1 << 17
"""Lengthening a trail is only a guess, so it stops after this many options."""


class Round(NamedTuple):
    entry: int
    exit: int
    cost: int


Rounds = tuple[Round, ...]


class Workers:
    def __init__(self, shape: Shape, clock: Clock) -> None:
        self._shape, self._clock, self._layout = shape, clock, Layout(shape)
        self._ways = self._layout.direction(False), self._layout.direction(True)
        self._seeds = AdditionSeeds(self._layout) if shape.adds else SboxSeeds(self._layout, self._ways[0])
        self.cheapest = UNIT if shape.adds else int(self._ways[0].least[:, 1:].min())
        self._memories: list[kernel.Memory] = []
        self._table, self._effort = np.zeros((1 << 16, 4), np.int64), 0
        self._pool = ThreadPoolExecutor(THREADS)

    def through_seeds(self, sides: tuple[Side, Side], lower: int, budget: int) -> Rounds:
        """The lightest trail within the budget through a seed of the forward side's width. None is below `lower`."""
        ahead, behind = sides
        rounds, adds = len(ahead.floors) - 1, self._shape.adds
        limit = budget - int((behind.floors + ahead.floors[-2::-1]).min())
        own = ahead.width * UNIT * adds
        trail: Rounds = ()
        if limit < ahead.width * self.cheapest or budget < lower:
            return trail
        for seeds in self._seeds(ahead.width, limit):
            self._prepare(rounds, NEVER)
            limits, steps = np.array([budget, lower, 0]), np.zeros((THREADS, 2, rounds + 1, 3), np.int64)
            jobs = [
                self._pool.submit(
                    kernel.through_seeds, self._ways, sides, memory, seeds, own, rounds - adds, limits, out
                )
                for memory, out in zip(self._memories, steps, strict=True)
            ]
            (cost, before), i = min((job.result(), i) for i, job in enumerate(jobs))
            self._clock.check()
            if cost <= budget:
                first, last = (
                    self._rounds(steps[i, 1, : before + 1], True),
                    self._rounds(steps[i, 0, : rounds - adds - before + 1], False),
                )
                after, previous = (self._layout.unpack(*steps[i, way, 0, :2]) for way in (0, 1))
                seed = Round(self._shape.joint(previous), self._shape.joint.inverse(after), own)
                trail = (*first, *[seed] * adds, *last)
                budget = cost - 1
                if budget < lower:
                    break
        return trail

    def lengthen(self, trail: Rounds, backward: bool, side: Side, budget: int) -> Rounds:
        """The trail with as many more rounds at one end as `side` has, if a short search finds some in the budget."""
        joint = self._shape.joint
        word = joint.inverse(trail[0].entry) if backward else joint(trail[-1].exit)
        added = self.from_word(word, backward, side, budget - sum(one.cost for one in trail), _LENGTHEN_EFFORT)
        return added and (added + trail if backward else trail + added)

    def from_word(self, word: int, backward: bool, side: Side, budget: int, give_up: int = NEVER) -> Rounds:
        """The lightest rounds within the budget from an entry word or, backwards, up to an exit word."""
        self._prepare(len(side.floors), give_up)
        steps = np.zeros((len(side.floors), 3), np.int64)
        steps[0, :2] = self._layout.pack([word])
        found = kernel.continue_from(self._ways[backward], side, self._memories[0], budget, steps)
        self._clock.check()
        return self._rounds(steps, backward) if found else ()

    def _rounds(self, steps: Integers, backward: bool) -> Rounds:
        """A backward search's states are exit words, and a forward one's are entry words."""
        joint, words = self._shape.joint, [self._layout.unpack(low, high) for low, high, _ in steps.tolist()]
        parts = zip(words, words[1:], steps[1:, 2].tolist(), strict=False)
        if backward:
            return tuple(Round(joint(following), word, cost) for word, following, cost in parts)[::-1]
        return tuple(Round(word, joint.inverse(following), cost) for word, following, cost in parts)

    def _prepare(self, rounds: int, give_up: int) -> None:
        """The table starts small, since most searches are, and grows with the effort spent."""
        self._effort += sum(int(memory.effort[0]) for memory in self._memories)
        crowded = self._effort > 256 * len(self._table) and 4 * self._table.nbytes <= _TABLE_BYTES
        if crowded:
            self._table = np.zeros((4 * len(self._table), 4), np.int64)
        if not self._memories or crowded or rounds >= len(self._memories[0].frames):
            self._memories = [kernel.new_memory(self._table, 2 * rounds + 64, self._clock.stop) for _ in range(THREADS)]
        for memory in self._memories:
            memory.effort[:] = 0, give_up
