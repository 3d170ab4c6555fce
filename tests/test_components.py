import random
from collections import Counter
from itertools import product

import numpy as np
import pytest
from toys import images, random_layer

from analysis import linear_properties, sbox_properties
from analysis.components.patterns import graph_code, pattern_of, regular_cells, supports
from analysis.solvers import minimise
from primitives import LinearMap, Present, Prince, Sbox, Skinny, block_diagonal


def dot(a, b):
    return (a & b).bit_count() % 2


@pytest.mark.parametrize(
    ("n", "m", "bijective"), [(3, 3, True), (4, 4, True), (4, 4, False), (5, 2, False), (3, 5, False)]
)
def test_sbox_properties_by_their_definitions(n, m, bijective):
    rng, xs, ys = random.Random(n * m), range(1 << n), range(1 << m)
    s = rng.sample(xs, len(xs)) if bijective else [rng.choice(ys) for _ in xs]
    found = sbox_properties(Sbox(s, m))
    for a, b in product(xs, ys):
        assert found.ddt[a][b] == sum(s[x] ^ s[x ^ a] == b for x in xs)
        assert found.lat[a][b] == sum(dot(a, x) == dot(b, s[x]) for x in xs) - len(xs) // 2
        assert found.dlct[a][b] == sum(dot(b, s[x] ^ s[x ^ a]) == 0 for x in xs) - len(xs) // 2
        assert found.bct[a][b] == sum(s[x] ^ s[y] == s[x ^ a] ^ s[y ^ a] == b for x in xs for y in xs)
        if bijective:
            assert found.bct[a][b] == sum(s.index(s[x] ^ b) ^ s.index(s[x ^ a] ^ b) == a for x in xs)
    for x in xs:
        bits = {f"x{i}": x >> i & 1 for i in range(n)}
        assert sum(eval(polynomial, bits) % 2 << i for i, polynomial in enumerate(found.anf)) == s[x]
    degrees = [max(u.bit_count() * (sum(dot(b, s[x]) for x in xs if x & u == x) % 2) for u in xs) for b in ys[1:]]
    assert (found.degree, found.min_degree) == (max(degrees), min(degrees))
    derivatives = {(a, b): {dot(b, s[x] ^ s[x ^ a]) for x in xs} for a, b in product(xs[1:], ys[1:])}
    assert found.linear_structures == [(a, b, *c) for (a, b), c in derivatives.items() if len(c) == 1]
    assert found.differential_branch_number == min(
        a.bit_count() + (s[x] ^ s[x ^ a]).bit_count() for a in xs[1:] for x in xs
    )
    assert found.linear_branch_number == min(
        a.bit_count() + b.bit_count() for a, b in product(xs, ys[1:]) if found.lat[a][b]
    )
    assert found.fixed_points == [x for x in xs if s[x] == x]


def test_published_sbox_figures():
    present, skinny = sbox_properties(Present.sbox), sbox_properties(Skinny(128, 128).sbox)
    assert (present.differential_uniformity, present.linearity, present.differential_branch_number) == (4, 8, 3)
    assert (skinny.differential_uniformity, skinny.linearity, skinny.degree) == (64, 128, 6)
    # Cid et al., EUROCRYPT 2018, Table 2.
    assert present.bct[1].tolist() == [16, 0, 4, 4, 0, 16, 4, 4, 4, 4, 0, 0, 4, 4, 0, 0]


@pytest.mark.parametrize(("kind", "cell_size"), [*product(["sparse", "dense"], [1, 2, 3])])
def test_linear_layers_by_brute_force(kind, cell_size):
    layer = LinearMap(random_layer(random.Random(cell_size), 12, kind))
    cells, found = regular_cells(12, cell_size), linear_properties(layer, cell_size)

    def branch(matrix):
        return min(pattern_of(x, cells).bit_count() + pattern_of(matrix(x), cells).bit_count() for x in range(1, 4096))

    assert (found.differential_branch_number, found.linear_branch_number) == (branch(layer), branch(found.transpose))
    assert sorted(images(found.fixed_point_basis)) == [x for x in range(4096) if layer(x) == x]
    assert all(found.inverse(layer(x)) == x and dot(77, layer(x)) == dot(found.transpose(77), x) for x in range(4096))


def test_published_branch_numbers():
    assert linear_properties(Prince.m_prime, 4).differential_branch_number == 4
    assert linear_properties(Skinny().mix_columns, 4).linear_branch_number == 2


def test_a_hard_branch_number_is_an_interval():
    layer = LinearMap(random_layer(random.Random(0), 128, "dense"))
    found = linear_properties(layer @ layer @ layer, time_limit=0.3)
    assert (found.status, found.differential_branch_number) == ("bounded", None)
    assert found.differential_branch[0] < found.differential_branch[1]


@pytest.mark.parametrize("columns", [random_layer(random.Random(1), 12, "sparse"), [3, 3, 0, 8] * 3])
def test_pattern_relation_by_brute_force(columns):
    layer, cells = LinearMap(columns), regular_cells(12, 3)
    expected = {pattern_of(x, cells) | pattern_of(layer(x), cells) << 4 for x in range(4096)}
    assert set(np.flatnonzero(supports(graph_code(layer.rows, cells, cells)))) == expected


@pytest.mark.parametrize("copies", [8, 9])
def test_pattern_counts_do_not_overflow(copies):
    byte = LinearMap(0b111 << i & 0xFF | 0b111 << i >> 8 for i in range(8))
    cells = regular_cells(8 * copies, copies, bitsliced=True)
    assert supports(graph_code(block_diagonal(*[byte] * copies).rows, cells, cells)).sum() == 4940


@pytest.mark.parametrize(("size", "density"), [(1, 0.5), (3, 0), (3, 1), (7, 0.3), (9, 0.8), (17, 0.9999)])
def test_clauses_have_exactly_the_tables_solutions(size, density):
    table, x = np.random.default_rng(size).random(1 << size) < density, np.arange(1 << size)
    satisfied = np.ones(1 << size, bool)
    for clause in minimise.clauses(table):
        satisfied &= sum((x >> abs(i) - 1 & 1 == (i > 0) for i in clause), 0 * x) > 0
    assert Counter(satisfied == table) == {True: 1 << size}
