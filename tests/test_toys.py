"""The brute force that other tests rely on agrees with the reference cipher, seen as a black box."""

import numpy as np
import pytest
from toys import Toy, probabilities


@pytest.mark.parametrize("linear", [False, True])
@pytest.mark.parametrize(
    "toy", [Toy(1, 9, 3, "dense"), Toy(2, 8, 2, "dense", 2, bijective=False), Toy(3, 9, 3, "dense", 3)], ids=repr
)
def test_one_round_equals_its_own_table(toy, linear):
    table = [toy.cipher.reduced(1).encrypt(x, 0) for x in range(1 << toy.size)]
    expected = probabilities(table, len(table), linear) ** (1 + linear)
    for start in range(1, len(table), 7):
        assert np.allclose(toy.spread(1, start, linear), expected[start])
