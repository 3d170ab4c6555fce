import random
import subprocess
import sys

import pytest
from toys import TOYS

from analysis.papers.claims import published
from primitives import CATALOGUE, Feistel, InputError, Present, Prince, PrinceV2, RoadRunneR, Sbox, Skinny, Spn, load


def random_arguments(cipher, seed=0):
    rng = random.Random(seed)
    tweak = rng.getrandbits(cipher.tweak_size) if cipher.tweak_size else None
    return rng.getrandbits(cipher.block_size), rng.getrandbits(cipher.key_size), tweak


@pytest.mark.parametrize("name", CATALOGUE)
def test_published_vectors(name):
    cipher, vectors = load(name), published("vectors")[name]["vectors"]
    assert vectors
    for vector in vectors:
        key = vector.get("key", 0), vector.get("tweak")
        assert cipher.encrypt(vector["plaintext"], *key) == vector["ciphertext"]
        assert cipher.decrypt(vector["ciphertext"], *key) == vector["plaintext"]


@pytest.mark.parametrize("cipher", [*map(load, CATALOGUE), *(toy.cipher for toy in TOYS)], ids=repr)
def test_reduced_ciphers_decrypt_and_trace(cipher):
    for rounds, start in (1, None), (3, None), (2, 3), (2, cipher.rounds - 2):
        span = cipher.reduced(rounds, start)
        block, *key = random_arguments(cipher, rounds)
        assert span.decrypt(span.encrypt(block, *key), *key) == block
        assert span.trace(block, *key)[-1].value == span.encrypt(block, *key)


def test_prince_rotates_its_whitening_key():
    # The published keys k0 are all zeros or all ones, and cannot show this.
    assert Prince().encrypt("0123456789abcdef", "0123456789abcdef fedcba9876543210") == "59251f088012067c"


@pytest.mark.parametrize("sbox", [Prince.sbox, Present.sbox])
def test_princev2_decrypts_through_its_encryption_circuit(sbox):
    cipher = PrinceV2(sbox=sbox)
    for seed in range(20):
        block, key, _ = random_arguments(cipher, seed)
        assert cipher.circuit(block, key) == cipher.encrypt(block, key)
        assert cipher.circuit(block, key, dec=True) == cipher.decrypt(block, key)


def test_reflection_spans():
    assert [Prince().reduced(r).span_name for r in (2, 5, "1 + 2 + 2", 12)] == [
        f"{span} rounds" for span in ("0+2+0", "2+2+1", "1+2+2", "5+2+5")
    ]
    layers = [line.layer for line in Prince().reduced("1+2+1").trace(0, 0)][1:-1]
    assert layers == [
        *("sbox", "m_prime", "shift_rows", "add key", "sbox", "m_prime", "inverse sbox"),
        *("add key", "inverse shift_rows", "m_prime", "inverse sbox"),
    ]
    key, x = 0x38FEBA5DC5E09785_2F2BD4285D54A9A8, 0x1E48F612E16038CD
    span = PrinceV2().reduced("2+2+1")
    assert span.encrypt(x, key) ^ span.encrypt(x ^ 1 << 52, key) == 1 << 30


def test_reduced_roadrunner_keeps_whitening_and_constants():
    assert RoadRunneR().reduced(1).encrypt(0, 0) == 0x0000000000360000
    assert RoadRunneR().reduced(2).encrypt(0, 0) == 0x003600001F00A020
    ones = (1 << 80) - 1
    assert RoadRunneR().reduced(1).trace(0, ones)[1].value == 0xFFFFFFFF


def test_spn_by_hand():
    toy = Spn(8, "c56b90ad3ef84712", [0, 4, 1, 5, 2, 6, 3, 7], 2)
    assert toy.reduced(1).encrypt("01", "11 f0 00") == "de"  # 10 -> 5c -> 2e, then the key f0
    function = Spn(8, toy.sbox, lambda x: (x << 3 | x >> 5) & 0xFF, 2)
    assert function.encrypt(7, 1234) == Spn(8, toy.sbox, [(i + 3) % 8 for i in range(8)], 2).encrypt(7, 1234)


def test_feistel_with_any_f():
    toy = Feistel(16, lambda x, key: (x.rotl(1) & x.rotl(3) | x >> 2) + key, 5)
    left, right, keys = 0x12, 0x34, b"abcde"
    for key in keys:
        left, right = right ^ (((left << 1 | left >> 7) & (left << 3 | left >> 5) | left >> 2) + key) & 0xFF, left
    assert toy.encrypt(b"\x12\x34", keys) == bytes([left, right])
    assert toy.decrypt(bytes([left, right]), keys) == b"\x12\x34"


def test_variants_change_encryption_and_still_decrypt():
    class OtherSchedule(Present):
        def update_key(self, key, i):
            return key.rotl(7) ^ i

    class OtherMix(RoadRunneR):
        def linear(self, x):
            return x ^ x.rotl(1) ^ x.rotl(9)

    variants = [
        (Present(), OtherSchedule()),
        (Present(), Present(sbox=Prince.sbox.table, p_layer=[*range(1, 64), 0])),
        (RoadRunneR(), OtherMix()),
        (RoadRunneR(), RoadRunneR(constant=lambda i: 0)),
        (Prince(), Prince(constants=range(6))),
        (PrinceV2(), PrinceV2(key_addition=lambda key, i: key.split(2)[i % 3 > 0])),
        (Skinny(), Skinny(lfsr2=[1, 2, 3, 0])),
    ]
    for original, variant in variants:
        block, key, _ = random_arguments(original)
        assert variant.encrypt(block, key) != original.encrypt(block, key)
        assert variant.decrypt(variant.encrypt(block, key), key) == block


def test_skinny_takes_a_tweak_in_front_of_its_key():
    assert Skinny().encrypt(5, "ab" * 8, tweak="cd" * 8) == Skinny().encrypt(5, "cd" * 8 + "ab" * 8)


def test_bitsliced_code_is_kept_with_its_table():
    assert RoadRunneR.sbox == Sbox("086d5f7c4e2391ba")
    assert RoadRunneR.sbox.circuit.__name__ == "nine_instructions"


@pytest.mark.parametrize("name", ["PRESENT_80", "present80", "Present/80", " present 80"])
def test_names_ignore_case_and_separators(name):
    assert load(name).name == "PRESENT-80"


@pytest.mark.parametrize(
    ("rounds", "start", "cause"),
    [
        (32, None, "too many"),
        (2, 30, "too many"),
        (0, None, "at least 1"),
        ("2+2+1", None, "not a reflection"),
        ("x", None, "whole"),
    ],
)
def test_bad_spans(rounds, start, cause):
    with pytest.raises(InputError, match=cause):
        Present().reduced(rounds, start)


def test_primitives_need_only_the_standard_library():
    code = "import sys; old = set(sys.modules); import primitives; print(*(set(sys.modules) - old))"
    imported = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {name.split(".")[0] for name in imported} - sys.stdlib_module_names == {"primitives"}
