"""TWINE (Suzaki et al., SAC 2012)."""

from typing import Any

from primitives.core.cipher import BlockCipher
from primitives.core.errors import InputError
from primitives.core.linear import CellPermutation
from primitives.core.sbox import Sbox
from primitives.core.word import Word, concat

PI = (5, 0, 1, 4, 7, 12, 3, 8, 13, 6, 9, 2, 15, 10, 11, 14)


class Twine(BlockCipher):
    """Nibble 0 is the leftmost, and every round moves nibble h to PI[h].

    The round key is the key state's nibbles `extracted`. Each of `key_taps` is the nibble that enters one of
    the key schedule's S-boxes, and the nibble that its output is added to.
    """

    block_size, rounds = 64, 36
    sbox = Sbox("c0fa2b9583d71e64")
    shuffle = CellPermutation(PI, 4).inverse

    def __init__(self, key_size: int = 80, **parts: Any) -> None:
        if key_size not in (80, 128):
            raise InputError(f"TWINE has 80- and 128-bit keys, not {key_size}")
        self.key_size, self.name = key_size, f"TWINE-{key_size}"
        self.extracted = (1, 3, 4, 6, 13, 14, 15, 16) if key_size == 80 else (2, 3, 12, 15, 17, 18, 28, 31)
        self.key_taps = [(0, 1), (16, 4)] if key_size == 80 else [(0, 1), (16, 4), (30, 23)]
        super().__init__(**parts)

    def constant(self, i: int) -> int:
        """z^i modulo z^6 + z + 1."""
        con = 1
        for _ in range(i):
            con = con << 1 ^ 0x43 * (con >> 5)
        return con

    def round(self, state: Word, round_key: Word) -> Word:
        x = state.split(16)
        for j, y in enumerate(self.sbox.layer(concat(*x[::2]) ^ round_key).split(8)):
            x[2 * j + 1] ^= y
        return self.shuffle(concat(*x))

    def round_key(self, key: Word, i: int) -> Word:
        wk = key.split(self.key_size // 4)
        return concat(*(wk[j] for j in self.extracted))

    def update_key(self, key: Word, i: int) -> Word:
        wk = key.split(self.key_size // 4)
        for source, target in self.key_taps:
            wk[target] ^= self.sbox(wk[source])
        high, low = divmod(self.constant(i), 8)
        wk[7] ^= high
        wk[19] ^= low
        return concat(*wk[4:], *wk[1:4], wk[0])

    def whiten_output(self, state: Word, key: Word) -> Word:
        return self.shuffle.inverse(state)  # the last round does not shuffle
