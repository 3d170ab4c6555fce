"""PRESENT (Bogdanov et al., CHES 2007)."""

from typing import Any

from primitives.core.cipher import BlockCipher
from primitives.core.errors import InputError
from primitives.core.linear import BitPermutation
from primitives.core.sbox import Sbox
from primitives.core.word import Word, concat


class Present(BlockCipher):
    block_size, rounds = 64, 31
    sbox = Sbox("c56b90ad3ef84712")
    p_layer = BitPermutation([16 * i % 63 for i in range(63)] + [63])

    def __init__(self, key_size: int = 80, **parts: Any) -> None:
        if key_size not in (80, 128):
            raise InputError(f"PRESENT has 80- and 128-bit keys, not {key_size}")
        self.key_size, self.name = key_size, f"PRESENT-{key_size}"
        super().__init__(**parts)

    def round(self, state: Word, round_key: Word) -> Word:
        return self.p_layer(self.sbox.layer(state ^ round_key))

    def round_key(self, key: Word, i: int) -> Word:
        return key[-64:]

    def update_key(self, key: Word, i: int) -> Word:
        substituted, counter_at = (4, 15) if self.key_size == 80 else (8, 62)
        key = key.rotl(61)
        return concat(self.sbox.layer(key[-substituted:]), key[:-substituted]) ^ (i + 1) << counter_at

    def whiten_output(self, state: Word, key: Word) -> Word:
        return state ^ self.round_key(key, self.rounds)
