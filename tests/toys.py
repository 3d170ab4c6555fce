"""Seeded random ciphers, and brute force over all their differences or masks.

The brute force is built from each toy's own tables. It never reads the traced graph.
"""

import random
from functools import reduce

import numpy as np

from primitives import Feistel, LinearMap, Sbox, Spn

MIN_PLUS = np.minimum, np.add, np.inf
SUM_PRODUCT = np.add, np.multiply, 0.0


def parity(values):
    return np.bitwise_count(values).astype(int) % 2


def probabilities(table, columns, linear):
    """By definition: the probability, or absolute correlation, of each (input, output)."""
    s, x = np.array(table), np.arange(len(table))
    if linear:
        return abs((-1.0) ** parity(x[:, None] & x) @ (-1.0) ** parity(s[:, None] & np.arange(columns))) / len(s)
    return np.array([np.bincount(s ^ s[x ^ a], minlength=columns) for a in x]) / len(s)


def random_layer(rng, size, kind):
    """The columns of an invertible matrix: a bit permutation, or one with a few or many XORs."""
    columns = [1 << i for i in rng.sample(range(size), size)]
    for _ in range({"bits": 0, "sparse": size // 2, "dense": 6 * size}[kind]):
        i, j = rng.sample(range(size), 2)
        columns[i] ^= columns[j]
    return columns


def images(columns):
    return reduce(lambda table, column: np.concatenate([table, table ^ column]), columns, np.zeros(1, int))


class Toy:
    """An SPN (one branch) or a Feistel network whose F is a layer of S-boxes and then a linear layer."""

    def __init__(self, seed, size, box, kind, branches=1, bijective=True, rounds=6):
        rng = random.Random(seed)
        self.size, self.box, self.branches, self.width = size, box, branches, size // branches
        self.table = rng.sample(range(1 << box), 1 << box)
        if not bijective:
            self.table = [rng.choice(self.table) for _ in self.table]
        self.columns = random_layer(rng, self.width, kind)
        self.label = f"{size}/{branches}-{box}-{kind}" + "-nonbijective" * (not bijective)
        sbox, layer = Sbox(self.table), LinearMap(self.columns)
        if branches == 1:
            self.cipher = Spn(size, sbox, layer, rounds)
        else:
            self.cipher = Feistel(size, lambda x: layer(sbox.layer(x)), rounds, branches=branches)

    def __repr__(self):
        return self.label

    def _through_f(self, vector, table, linear, semiring):
        """The last axis passes the S-boxes and the linear layer."""
        add, multiply, _ = semiring
        for shift in range(0, self.width, self.box):
            cut = vector.reshape(-1, 1 << self.box, 1, 1 << shift)
            terms = (multiply(cut[:, a], table[a][:, None]) for a in range(len(table)))
            vector = reduce(add, terms).reshape(vector.shape)
        if linear:
            rows = [sum((column >> i & 1) << j for j, column in enumerate(self.columns)) for i in range(self.width)]
            return vector[..., images(rows)]
        return vector[..., np.argsort(images(self.columns))]

    def push(self, vector, table, linear, semiring):
        """One round, from values for each input difference or mask to values for each output."""
        if self.branches == 1:
            return self._through_f(vector, table, linear, semiring)
        add, multiply, zero = semiring
        x = np.arange(1 << self.width)
        f = self._through_f(np.where(x[:, None] == x, float(zero == 0), zero), table, linear, semiring)
        vector = vector.reshape([len(x)] * self.branches)
        for source in range(0, self.branches - 1, 2):
            pair = np.moveaxis(vector, (source, source + 1), (-2, -1))
            if linear:
                terms = (multiply(pair[..., x ^ a, :], f[a]) for a in x)
            else:
                terms = (multiply(pair[..., x ^ b], f[:, b, None]) for b in x)
            vector = np.moveaxis(reduce(add, terms), (-2, -1), (source, source + 1))
        return np.moveaxis(vector, 0, -1).reshape(-1)

    def probabilities(self, linear):
        return probabilities(self.table, len(self.table), linear)

    def costs(self, linear, measure):
        p = self.probabilities(linear)
        a, b = np.indices(p.shape)
        if measure == "weight":
            return np.where(p > 0, -np.log2(np.where(p > 0, p, 1)), np.inf)
        if measure == "cells":
            kinds = 2 * (a > 0) + (b > 0)
            p = np.isin(kinds, kinds[p > 0])
        return np.where(p > 0, (a | b) > 0, np.inf)

    def optima(self, rounds, linear, measure, start=None):
        """The least cost for 1 to `rounds` rounds. `measure` is "cells", "bits" or "weight"."""
        x = np.arange(1 << self.size)
        patterns = sum((x >> i & (1 << self.box) - 1 > 0) << i // self.box for i in range(0, self.size, self.box))
        vector, result = np.where(x > 0 if start is None else x == start, 0, np.inf), []
        for _ in range(rounds):
            vector = self.push(vector, self.costs(linear, measure), linear, MIN_PLUS)
            if measure == "cells":
                least = np.full(patterns.max() + 1, np.inf)
                np.minimum.at(least, patterns, vector)
                vector = least[patterns]
            result.append(vector.min())
        return result

    def spread(self, rounds, start, linear):
        """The probability, or average squared correlation, from one input to every output."""
        vector = (np.arange(1 << self.size) == start).astype(float)
        for _ in range(rounds):
            vector = self.push(vector, self.probabilities(linear) ** (1 + linear), linear, SUM_PRODUCT)
        return vector


TOYS = [
    Toy(1, 12, 3, "bits"),
    Toy(2, 12, 4, "dense"),
    Toy(3, 15, 5, "sparse"),
    Toy(4, 16, 4, "bits"),
    Toy(5, 15, 3, "sparse"),
    Toy(6, 12, 3, "dense", branches=2),
    Toy(7, 16, 4, "sparse", branches=2, bijective=False),
    Toy(8, 16, 4, "bits", branches=4),
    Toy(9, 15, 5, "dense", branches=3, bijective=False),
    Toy(10, 12, 3, "bits", branches=2, bijective=False),
]
