"""Words, tables and tracing, and what a faulty definition is told."""

import operator

import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis import best_trail, bounds
from primitives import BlockCipher, DefinitionError, Feistel, InputError, LinearMap, Sbox, Spn, Word, concat
from primitives.core.program import record

SBOX = Sbox("c56b90ad3ef84712")
words = st.integers(0, 0xFFF)


@given(words, words, st.integers(0, 11))
def test_words_and_their_traces_agree_with_integers(x, y, n):
    cases = [(op, op(x, y)) for op in (operator.xor, operator.and_, operator.or_, operator.add, operator.sub)] + [
        (lambda a, b: ~a & 0x5A5, ~x & 0x5A5),
        (lambda a, b: 7 - a, 7 - x),
        (lambda a, b: a << n ^ b >> n, x << n ^ y >> n),
        (lambda a, b: a.rotr(n), x >> n | x << 12 - n),
        (lambda a, b: concat(a[-4:], b[2:9], a[0]), x & 0xF00 | (y >> 2 & 0x7F) << 1 | x & 1),
        (lambda a, b: concat(*reversed(a.split(2))), x >> 6 | x << 6),
    ]
    for function, expected in cases:
        arguments = Word(x, 12), Word(y, 12)
        assert function(*arguments) == record(function, 12, 12)(*arguments) == expected & 0xFFF


def branching(state, key):
    if state[0]:  # here
        return state ^ key
    return state


def comparing(state, key):
    return state if state == key else ~state  # here


def indexing(state, key):
    return state ^ [1, 2, 3, 4][state[:2]]  # here


def mismatched(state, key):
    return state ^ key[:4]  # here


def too_wide(state, key):
    return state ^ 0x100  # here


def multiplying(state, key):
    return state * 3  # here


def misspelt(state, key):
    return state ^ kye  # here  # noqa: F821


def shrinking(state, key):  # here
    return state[:4]


def forgetting(state, key):  # here
    SBOX.layer(state)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (branching, "cannot branch"),
        (comparing, "cannot branch"),
        (indexing, "declare a table"),
        (mismatched, "mismatched widths: 8 and 4"),
        (too_wide, "does not fit"),
        (multiplying, "unsupported operand"),
        (misspelt, "NameError"),
        (shrinking, "must return 8 bits"),
        (forgetting, "must return a Word"),
    ],
)
def test_errors_point_at_the_users_line(function, cause):
    class Faulty(BlockCipher):
        block_size, key_size, rounds = 8, 8, 2
        round = staticmethod(function)

    with pytest.raises(DefinitionError, match=rf"test_definitions.py, line \d+: .*{cause}.*# here"):
        bounds(Faulty(), 1)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Spn(16, SBOX, lambda x: x ^ (x >> 1 & x >> 2), 2), "not linear"),
        (lambda: Spn(16, SBOX, lambda x: x ^ 1, 2), "not linear"),
        (lambda: Spn(16, SBOX, lambda x: x & 0xFF, 2), "not invertible"),
        (lambda: Spn(16, SBOX, lambda x: x << 1, 2), "more than 16 bits"),
        (lambda: Spn(16, SBOX, [0] * 16, 2), "not a permutation"),
        (lambda: Spn(16, SBOX, range(8), 2), "8 bits, not 16"),
        (lambda: Spn(15, SBOX, range(15), 2), "do not split"),
        (lambda: Spn(16, [0] * 16, range(16), 2), "must be a permutation"),
        (lambda: Spn(1 << 30, SBOX, lambda x: x, 2), "block size"),
        (lambda: Feistel(16, SBOX, 2, branches=3), "do not split"),
        (lambda: Feistel(16, lambda x: x[:4], 2).encrypt(0), "F must return"),
    ],
)
def test_bad_designs_are_refused(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


@pytest.mark.parametrize(
    "text",
    [
        "C56B90AD3EF84712",
        "0xc56b_90ad_3ef8_4712",
        "12 5 6 11 9 0 10 13 3 14 15 8 4 7 1 2",
        "[12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2]\r\n",
        "C 5 6 B\n9 0 A D\n3 E F 8\n4 7 1 2",
        "c56b 90ad 3ef8 4712",
        "x 0 1 2 3 4 5 6 7 8 9 A B C D E F\nS(x) C 5 6 B 9 0 A D 3 E F 8 4 7 1 2",
        "0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n12.0,5.0,6,11,9,0,10,13,3,14,15,8,4,7,1,2",
        "uint8_t s[16] = {0xc, 5, 6, 0xB, 9, 0, 0xA, 0xD, /* half */ 3, 0xE, 0xF, 8, 4, 7, 1, 2,};",
        r"C & 5 & 6 & B & 9 & 0 & A & D & 3 & E & F & 8 & 4 & 7 & 1 & 2 \\",
        "12;5;6;11;9;0;10;13;3;14;15;8;4;7;1;2",
    ],
)
def test_tables_as_people_type_them(text):
    assert Sbox(text) == SBOX


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("c56", "not an S-box"),
        ("1 2 3", "not 3"),
        ("1 2 g 3", "'g'"),
        ("1 -2", "'-2'"),
        ("0 1 #N/A 2", "#n/a"),
    ],
)
def test_bad_tables(text, cause):
    with pytest.raises(InputError, match=cause):
        Sbox(text)


def test_a_round_must_be_a_permutation():
    class Chi(BlockCipher):
        block_size, key_size, rounds = 5, 5, 2

        def round(self, state, key):
            return state ^ ~state.rotl(1) & state.rotl(2) ^ key

    assert best_trail(Chi(), 1).value == 2
    with pytest.raises(InputError, match="define inverse_round"):
        Chi().decrypt(0)
    with pytest.raises(InputError, match="round 0 of Chi variant is not a permutation"):
        best_trail(Chi(block_size=4, key_size=4), 1)


def test_a_matrix_over_a_field():
    mix = LinearMap.from_matrix([[2, 3, 1, 1], [1, 2, 3, 1], [1, 1, 2, 3], [3, 1, 1, 2]], 8, 0x11B)
    assert mix(0xD4BF5D30) == 0x046681E5  # FIPS 197, Appendix B
    assert (mix.inverse @ mix)(0x12345678) == 0x12345678
