"""QARMA-64 (Avanzi, ToSC 2017)."""

from functools import cached_property
from typing import Any

from primitives.core.errors import InputError
from primitives.core.linear import LinearMap, block_diagonal
from primitives.core.sbox import Sbox
from primitives.core.word import Word
from primitives.mantis import Mantis, orthomorphism

SIGMA = Sbox("0e2a9f8b6437dc15"), Sbox("ade6f735980cb124"), Sbox("b68fc09e3745d21a")


def circulant(a: int, b: int, c: int) -> LinearMap:
    """circ(0, rho^a, rho^b, rho^c) on each column, where rho rotates a cell left."""

    def image(row: int, column: int, bit: int) -> int:
        """Rows and columns count from the least significant."""
        return sum(1 << 16 * ((row + j) % 4) + 4 * column + (bit + by) % 4 for j, by in enumerate((a, b, c), 1))

    return LinearMap(image(i // 16, i // 4 % 4, i % 4) for i in range(64))


class Qarma(Mantis):
    """MANTIS's frame with rotations in its matrix, an LFSR in its tweak schedule, and a keyed middle.

    There are 2r + 2 rounds, with the S-box `SIGMA[sigma]`. The key is w0 followed by k0, and tau is
    `permute_cells`.
    """

    mix_columns = q = circulant(1, 2, 1)
    omega = LinearMap.from_function(lambda b: b >> 1 | ((b ^ b >> 1) & 1) << 3, 4)
    omega_cells = (0, 1, 3, 4, 8, 11, 13)
    constants = (0, *Mantis.constants[:5], *Mantis.constants[6:])
    alpha = 0xC0AC29B7C97C50DD

    def __init__(self, r: int = 7, sigma: int = 1, **parts: Any) -> None:
        if sigma not in range(3):
            raise InputError(f"QARMA has the S-boxes 0, 1 and 2, not {sigma}")
        self.sbox = SIGMA[sigma]
        super().__init__(r, **parts)

    def version(self, r: int) -> str:
        sigma = SIGMA.index(self.sbox)
        return "QARMA-64" if (r, sigma) == (7, 1) else f"QARMA{r}-64-sigma{sigma}"

    @cached_property
    def update_tweak(self) -> LinearMap:
        unchanged = LinearMap([1, 2, 4, 8])
        return block_diagonal(*(self.omega if j in self.omega_cells else unchanged for j in range(16))) @ self.h

    def round_key(self, key: Word, i: int) -> Word:
        """The keys next to the middle are the whitening keys, w1 before it and w0 after."""
        tweak, w0, k0 = key.split(3)
        if i < self.r:
            return self.update_tweak(tweak) ^ (k0 ^ self.constants[i + 1] if i < self.r - 1 else orthomorphism(w0))
        if i > self.r + 1:
            return tweak ^ (k0 ^ (self.constants[self.rounds - i] ^ self.alpha) if i > self.r + 2 else w0)
        return k0

    def whiten_input(self, state: Word, key: Word) -> Word:
        return super().whiten_input(state, key) ^ self.constants[0]

    def middle(self, state: Word, round_key: Word) -> Word:
        return self.permute_cells.inverse(self.q(self.permute_cells(state)) ^ round_key)

    def whiten_output(self, state: Word, key: Word) -> Word:
        return super().whiten_output(state, key) ^ self.constants[0]
