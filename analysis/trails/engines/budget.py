"""Clauses that keep a path's cost within a budget, with Matsui's conditions on each of its beginnings."""

from collections import defaultdict
from collections.abc import Sequence

from analysis.solvers.cnf import exceeds, unary_sum
from analysis.solvers.model import FALSE, TRUE, Model, Solution
from analysis.trails.cost import UNIT, Term


class Budget:
    """Whole units of cost are counted exactly. Fractions are counted by kind, and limited as they turn up."""

    def __init__(
        self,
        model: Model,
        stages: Sequence[Sequence[Term]],
        limit: int,
        before: Sequence[int],
        after: Sequence[int],
    ) -> None:
        """Stages up to i cost at least `before[i]`, and those from i on at least `after[i]`."""
        self._model = model
        self._fractions: defaultdict[int, list[int]] = defaultdict(list)
        for literal, cost in (term for terms in stages for term in terms if term.cost % UNIT):
            self._fractions[cost % UNIT].append(literal)
        self._counters: dict[int, list[int]] = {}
        self._wholes = [term for terms in stages for term in terms if term.cost >= UNIT]
        self._total: list[int] = []
        for i, terms in enumerate(stages):
            most = (limit - after[i + 1]) // UNIT
            least = 0 if self._fractions else before[i + 1] // UNIT
            room = min(most - self._total.count(TRUE), (limit - before[i] - after[i + 1]) // UNIT)
            if room < 0 or least > most:
                model.clause(FALSE)
                return
            stage = unary_sum(model, [[literal] * (cost // UNIT) for literal, cost in terms if cost >= UNIT], room + 1)
            model.clause(-exceeds(stage, room))
            self._total = self._add(self._total, stage[:room], least, most)

    def _add(self, left: list[int], right: list[int], least: int, most: int) -> list[int]:
        total = [TRUE] * least + self._model.word(max(min(len(left) + len(right), most) - least, 0))
        for i in range(left.count(TRUE), len(left) + 1):
            for j in range(min(len(right), most + 1 - i) + 1):
                self._model.clause(-exceeds(left, i - 1), -exceeds(right, j - 1), exceeds(total, i + j - 1))
        return total

    def refine(self, solution: Solution, limit: int) -> None:
        """Forbid this solution, which is over `limit`, and others that are so for the same reason."""
        counts = {part: sum(solution[x] for x in literals) for part, literals in self._fractions.items()}
        paid = sum(part * count for part, count in counts.items())
        whole = (limit - paid) // UNIT
        assert sum(cost // UNIT for literal, cost in self._wholes if solution[literal]) > whole
        # Drop the fractions that are not needed to be over the limit.
        spare = (whole + 1) * UNIT + paid - limit - 1
        for part in sorted(counts):
            dropped = min(counts[part], spare // part)
            counts[part] -= dropped
            spare -= dropped * part
        fewer = [-exceeds(self._counter(part, count), count - 1) for part, count in counts.items() if count]
        self._model.clause(-exceeds(self._total, whole), *fewer)

    def _counter(self, part: int, count: int) -> list[int]:
        if len(self._counters.get(part, ())) < count:
            self._counters[part] = unary_sum(self._model, [[x] for x in self._fractions[part]], 2 * count + 2)
        return self._counters[part]
