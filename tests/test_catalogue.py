"""What the vectors of the catalogue's full ciphers cannot show: other parameters, spans and the shape of a round."""

import pytest

from analysis.papers.claims import published
from primitives import Aes, Ascon, Gift, InputError, Mantis, Midori, Qarma, Rectangle, Sbox, Simon, Speck, Twine, load
from primitives.core.folding import fold
from primitives.core.program import Kind, record

VECTORS = published("vectors")


def first_key(cipher):
    return cipher.load_key(0, 0 if cipher.tweak_size else None)


def folded_rounds(cipher):
    for stage in cipher.stages():
        if stage.is_round:
            yield fold(record(stage.function, cipher.block_size, cipher.stage_key(stage, first_key(cipher)).width))


@pytest.mark.parametrize("case", VECTORS["qarma-64"]["parameters"], ids=lambda case: f"{case['r']}-{case['sigma']}")
def test_qarma_with_each_sbox_and_round_count(case):
    cipher, (vector,) = Qarma(case["r"], case["sigma"]), VECTORS["qarma-64"]["vectors"]
    assert cipher.encrypt(vector["plaintext"], vector["key"], vector["tweak"]) == case["ciphertext"]
    assert cipher.decrypt(case["ciphertext"], vector["key"], vector["tweak"]) == vector["plaintext"]


def test_reduced_ascon_runs_the_last_rounds():
    (vector,) = VECTORS["ascon-p8"]["vectors"]
    for p8 in Ascon().reduced(8), Ascon(rounds=8), Ascon().reduced(10).reduced(8):
        assert p8.encrypt(vector["plaintext"]) == vector["ciphertext"]
    assert Ascon().reduced(3, start=0).span == range(3)


@pytest.mark.parametrize(
    ("name", "boxes", "key_bits", "schedule_boxes"),
    [
        ("aes-128", 16, 128, 4),
        ("midori-64", 16, 64, 0),
        ("gift-64", 16, 32, 0),
        ("gift-128", 32, 64, 0),
        ("rectangle-80", 16, 64, 4),
        ("rectangle-128", 16, 64, 8),
        ("twine-80", 8, 32, 2),
        ("twine-128", 8, 32, 3),
        ("simon-32-64", 1, 16, 0),
        ("speck-32-64", 1, 16, 1),
        ("ascon", 64, 0, 0),
    ],
)
def test_all_rounds_are_the_same_single_layer(name, boxes, key_bits, schedule_boxes):
    cipher = load(name)
    (step,) = set(folded_rounds(cipher))
    assert [len(layer) for layer in step.layers] == [boxes]
    assert cipher.round_key(first_key(cipher), 1).width == key_bits
    assert len(fold(record(lambda key: cipher.update_key(key, 0), cipher.key_size)).boxes) == schedule_boxes


@pytest.mark.parametrize(("cipher", "operation"), [(Simon(), Kind.AND), (Speck(), Kind.ADD)], ids=repr)
def test_ands_and_additions_stay_bare(cipher, operation):
    assert [box.operation for box in next(folded_rounds(cipher)).boxes] == [operation]


@pytest.mark.parametrize("cipher", [Mantis(5), Qarma(5)], ids=repr)
def test_a_reflection_round_is_one_sbox_layer(cipher):
    assert cipher.span_name == "5+2+5 rounds"
    assert [[len(layer) for layer in step.layers] for step in folded_rounds(cipher)] == [[16]] * 12


def test_mantis_decrypts_by_encrypting_under_a_related_key():
    # With k0 = 0 the two whitening keys are equal, and need no exchange.
    cipher, k1, tweak = Mantis(), 0x0123456789ABCDEF, 0xFEDCBA9876543210
    assert cipher.decrypt(5, k1, tweak) == cipher.encrypt(5, k1 ^ cipher.alpha, tweak)


OTHER_SBOX = Sbox("c56b90ad3ef84712")


@pytest.mark.parametrize(
    ("design", "parts"),
    [
        (Aes, {"shift_rows": Aes.shift_rows.inverse}),
        (Aes, {"mix_columns": Aes.mix_columns.inverse}),
        (Aes, {"rcon": lambda i: 0}),
        (Midori, {"constants": [0] * 15}),
        (Gift, {"key_bits": (3, 2)}),
        (Rectangle, {"sbox": OTHER_SBOX}),
        (Twine, {"shuffle": Twine.shuffle.inverse}),
        (Twine, {"key_taps": [(0, 1)]}),
        (Simon, {"rotations": (0, 5, 1)}),
        (Speck, {"alpha": 8, "beta": 3}),
        (Mantis, {"h": Mantis.permute_cells}),
        (Mantis, {"sbox": OTHER_SBOX}),
        (Qarma, {"omega_cells": ()}),
        (Qarma, {"mix_columns": Midori.mix_column @ Qarma.q}),
        (Ascon, {"constant": lambda i: 0}),
    ],
    ids=lambda value: getattr(value, "__name__", None) or "-".join(value),
)
def test_a_variant_is_a_keyword_argument(design, parts):
    variant = design(**parts)
    key = 0x0123456789ABCDEF, 0xFEDCBA9876543210 if variant.tweak_size else None
    assert variant.encrypt(5, *key) != design().encrypt(5, *key)
    assert variant.decrypt(variant.encrypt(5, *key), *key) == 5


@pytest.mark.parametrize(
    ("design", "arguments"),
    [
        (Gift, [96]),
        (Rectangle, [64]),
        (Twine, [64]),
        (Simon, [32, 128]),
        (Speck, [32, 128]),
        (Mantis, [9]),
        (Qarma, [0]),
        (Qarma, [7, 3]),
    ],
)
def test_unknown_versions_are_refused(design, arguments):
    with pytest.raises(InputError):
        design(*arguments)
