"""Shortcuts for the two common shapes of cipher."""

from collections.abc import Callable, Sequence

from primitives.core.cipher import BlockCipher, check_sizes, key_word, parameter_count
from primitives.core.errors import DefinitionError
from primitives.core.linear import CellPermutation, Linear, as_linear
from primitives.core.sbox import Sbox, Table, as_sbox
from primitives.core.word import Word, concat

KeySchedule = Callable[[Word, int], Word]


class Spn(BlockCipher):
    """Each round adds a key, applies S-box i to bits w*i to w*i+w-1, then `linear`. A last key follows.

    The key is the `rounds` + 1 round keys side by side, the first one leftmost. A shorter `key_size` is
    read cyclically, or by `round_key(key, i)` if that is given.
    """

    keeps_whitening = True

    def __init__(
        self,
        block_size: int,
        sbox: Table,
        linear: Linear,
        rounds: int,
        *,
        key_size: int | None = None,
        round_key: KeySchedule | None = None,
        name: str = "SPN",
    ) -> None:
        check_sizes(block_size, rounds)
        self.block_size, self.rounds = block_size, rounds
        self.key_size = block_size * (rounds + 1) if key_size is None else key_size
        self.sbox, self.linear = as_sbox(sbox), as_linear(linear, block_size)
        if not self.sbox.bijective:
            raise DefinitionError("the S-box of an Spn must be a permutation")
        if block_size % self.sbox.input_size:
            raise DefinitionError(f"{block_size} bits do not split into {self.sbox.input_size}-bit S-boxes")
        if not self.linear.bijective:
            raise DefinitionError("the linear layer is not invertible")
        super().__init__(name=name, **{"round_key": round_key} if round_key else {})

    def round(self, state: Word, round_key: Word) -> Word:
        return self.linear(self.sbox.layer(state ^ round_key))

    def whiten_output(self, state: Word, key: Word) -> Word:
        return state ^ self.round_key(key, self.span.stop)


class Feistel(BlockCipher):
    """Each round XORs F of branch 0 (the leftmost) into branch 1, of 2 into 3, ..., then shuffles the branches.

    `f` is a function of words: `f(x, key)`, or `f(x)` with the key added to x first. A table stands for a
    layer of that S-box. `taps` lists other (source, target) pairs of branches. New branch i is old branch
    `shuffle[i]`; by default the branches rotate left. Keys are independent, as in `Spn`.
    """

    def __init__(
        self,
        block_size: int,
        f: Callable[..., Word] | Table,
        rounds: int,
        *,
        branches: int = 2,
        taps: Sequence[tuple[int, int]] | None = None,
        shuffle: Sequence[int] | None = None,
        key_size: int | None = None,
        round_key: KeySchedule | None = None,
        name: str = "Feistel",
    ) -> None:
        check_sizes(block_size, rounds)
        if branches < 2 or block_size % branches:
            raise DefinitionError(f"{block_size} bits do not split into {branches} branches (two or more)")
        self.block_size, self.rounds, self.branches = block_size, rounds, branches
        self.taps = list(taps or [(i, i + 1) for i in range(0, branches - 1, 2)])
        if any(source == target or not {source, target} <= set(range(branches)) for source, target in self.taps):
            raise DefinitionError(f"each tap joins two different branches, from 0 to {branches - 1}")
        sources = [*range(1, branches), 0] if shuffle is None else shuffle
        if len(sources) != branches:
            raise DefinitionError(f"the shuffle must list all {branches} branches")
        self.shuffle = CellPermutation(sources, block_size // branches)
        self.round_key_size = len(self.taps) * block_size // branches
        self.key_size = self.round_key_size * rounds if key_size is None else key_size
        self.f: Callable[..., Word] = as_sbox(f).layer if isinstance(f, Sbox) or not callable(f) else f
        self._takes_key = parameter_count(self.f) > 1
        super().__init__(name=name, **{"round_key": round_key} if round_key else {})

    def round_key(self, key: Word, i: int) -> Word:
        return key_word(key, i, self.round_key_size)

    def round(self, state: Word, round_key: Word) -> Word:
        x = state.split(self.branches)
        for (source, target), key in zip(self.taps, round_key.split(len(self.taps)), strict=True):
            output = self.f(x[source], key) if self._takes_key else self.f(x[source] ^ key)
            if not isinstance(output, Word) or output.width != x[target].width:
                raise DefinitionError(f"mismatched widths: F must return a {x[target].width}-bit word", self.f)
            x[target] ^= output
        return self.shuffle(concat(*x))
