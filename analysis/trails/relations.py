"""The activity patterns of one block of a linear map, as constraints."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from analysis.components.patterns import MAX_EXACT_CELLS, Code, min_weight, supports
from analysis.runtime.clock import Clock
from analysis.solvers import minimise
from analysis.solvers.minimise import Truth
from analysis.solvers.model import AtLeast, Clauses, Model
from primitives.core import gf2

_BRANCH_EFFORT = 2e5


@dataclass(frozen=True, eq=False)
class Relation:
    """The patterns of a code whose first `inputs` cells are free, or a given table of patterns."""

    code: Code = ()
    inputs: int = 0
    given: Truth | None = None

    @property
    def exact(self) -> bool:
        return len(self.code) <= MAX_EXACT_CELLS

    @property
    def table(self) -> Truth:
        return supports(self.code) if self.given is None else self.given

    @cached_property
    def branch_number(self) -> int:
        """A lower bound, if the block is large."""
        if not self.inputs:
            return 0
        return [*min_weight(self.code, self.inputs, _BRANCH_EFFORT, Clock())][-1][0]

    @cached_property
    def clauses(self) -> Clauses:
        return minimise.clauses(self.table) if self.exact else sorted(set(self._row_rules()))

    def encode(self, model: Model, literals: Sequence[int]) -> None:
        model.include(self.clauses, literals)
        if self.branch_number > 2:
            bound = AtLeast(tuple(literals), self.branch_number, model.any(literals))
            (model.cuts if self.exact else model.counts).append(bound)

    def _row_rules(self) -> Iterator[tuple[int, ...]]:
        """In each row of the matrix and of its inverse, a cell that the others determine is not the only active one."""
        cells = range(len(self.code))
        for side in (cells[: self.inputs], cells[self.inputs :]):
            owners = [i for i in side for _ in self.code[i]]
            basis = gf2.Basis(form for i in side for form in self.code[i])
            for cell in set(cells) - set(side):
                if (choices := basis.solve(self.code[cell])) is not None:
                    row = {cell, *(owners[bit] for bit in gf2.ones(gf2.support(choices)))}
                    for i in row:
                        if gf2.Basis(form for j in row - {i} for form in self.code[j]).solve(self.code[i]) is not None:
                            yield (-i - 1, *(j + 1 for j in sorted(row - {i})))


code_relation = lru_cache(maxsize=256)(Relation)


@lru_cache(maxsize=4)
def box_relation(can_vanish: bool, can_survive: bool) -> Relation:
    """Between the two sides of an S-box that is not a permutation."""
    return Relation(given=np.array([True, can_vanish, False, can_survive]))


def fixed(active: int) -> Relation:
    return Relation(given=np.arange(2) == active)
