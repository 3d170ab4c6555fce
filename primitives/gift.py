"""GIFT-64 and GIFT-128 (Banik et al., CHES 2017)."""

from typing import Any

from primitives.core.cipher import BlockCipher
from primitives.core.errors import InputError
from primitives.core.linear import BitPermutation, LinearMap
from primitives.core.sbox import Sbox
from primitives.core.word import Word, concat
from primitives.skinny import round_constant


class Gift(BlockCipher):
    """The round key is U followed by V. `key_bits` says which bit of each S-box they are added to."""

    key_size = 128
    sbox = Sbox("1a4c6f392db7508e")

    def __init__(self, block_size: int = 64, **parts: Any) -> None:
        if block_size not in (64, 128):
            raise InputError(f"GIFT has 64- and 128-bit blocks, not {block_size}")
        self.block_size, self.name = block_size, f"GIFT-{block_size}"
        self.rounds, self.key_bits = (28, (1, 0)) if block_size == 64 else (40, (2, 1))
        boxes = block_size // 4
        self.perm_bits = BitPermutation(
            [4 * (i // 16) + boxes * ((3 * (i % 16 // 4) + i % 4) % 4) + i % 4 for i in range(block_size)]
        )
        super().__init__(**parts)
        self._spread = LinearMap((1 << 4 * j + bit for bit in self.key_bits[::-1] for j in range(boxes)), block_size)

    def constant(self, i: int) -> int:
        """The top bit, and the six bits of SKINNY's LFSR."""
        return 1 << self.block_size - 1 | sum((round_constant(i) >> j & 1) << 4 * j + 3 for j in range(6))

    def round(self, state: Word, round_key: Word, i: int) -> Word:
        return self.perm_bits(self.sbox.layer(state)) ^ self._spread(round_key) ^ self.constant(i)

    def round_key(self, key: Word, i: int) -> Word:
        return key[:32] if self.block_size == 64 else concat(key[64:96], key[:32])

    def update_key(self, key: Word, i: int) -> Word:
        k1, k0 = key[:32].split(2)
        return concat(k1.rotr(2), k0.rotr(12), key[32:])
