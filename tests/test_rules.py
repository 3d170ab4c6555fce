"""Each box's constraints allow exactly the transitions of its table, at exactly their costs."""

from itertools import product

import numpy as np
import pytest
from toys import probabilities

from analysis.runtime.clock import Clock
from analysis.solvers.model import Model, equal_to
from analysis.solvers.sat import Sat
from analysis.trails.cost import UNIT
from analysis.trails.rules.addition import AdditionRule
from analysis.trails.rules.gates import GatesRule
from analysis.trails.rules.table import TableRule
from primitives import Sbox


def table(entries, size):
    return lambda linear: TableRule(Sbox(entries, size), linear), entries, size


def gates(*pairs):
    inputs = range(2 << max(map(max, pairs)))
    entries = [sum((x >> u & x >> v & 1) << i for i, (u, v) in enumerate(pairs)) for x in inputs]
    return lambda linear: GatesRule(pairs, linear), entries, len(pairs)


BOXES = {
    "fractional": table([1, 10, 4, 12, 6, 15, 3, 9, 2, 13, 11, 7, 5, 0, 8, 14], 4),
    "compressing": table([0, 1, 3, 3, 2, 0, 0, 1, 1, 1, 2, 3, 0, 3, 3, 3], 2),
    "expanding": table([9, 3, 17, 30, 0, 3, 22, 8], 5),
    "addition": (lambda linear: AdditionRule(4, linear), [(x + (x >> 4)) % 16 for x in range(256)], 4),
    "independent ANDs": gates((0, 2), (1, 3)),
    "path of ANDs": gates((1, 0), (1, 4), (2, 4), (2, 3)),
    "odd cycle of ANDs": gates(*((i, (i + 2) % 5) for i in range(5))),
    "even cycle of ANDs": gates(*((i, (i + 1) % 6) for i in range(6))),
}


@pytest.mark.parametrize("linear", [False, True])
@pytest.mark.parametrize("name", BOXES)
def test_constraints_equal_the_table(name, linear):
    make, entries, size = BOXES[name]
    rule, expected = make(linear), probabilities(entries, 1 << size, linear)
    expected = expected.T if linear else expected
    model = Model()
    a, b = (model.word(length.bit_length() - 1) for length in expected.shape)
    terms = rule.constrain(model, a, b, 100 * UNIT)
    solver = Sat(model, Clock(), many_calls=True)
    for x, y in product(*map(range, expected.shape)):
        assert float(rule.probability(x, y)) == expected[x, y]
        ends = equal_to(a, x) + equal_to(b, y)
        assert bool(solver.solve(ends)) == (expected[x, y] > 0)
        if expected[x, y]:
            forced = [term for term in terms if not solver.solve([*ends, -term.literal])]
            assert solver.solve(ends + [-term.literal for term in terms if term not in forced])
            assert sum(term.cost for term in forced) / UNIT == pytest.approx(-np.log2(expected[x, y]))
    assert all(expected[x, rule.lightest(x)] > 0 for x in range(len(expected)))
