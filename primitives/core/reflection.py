"""Ciphers whose second half mirrors the first, and how their rounds are counted."""

import re
from collections.abc import Callable

from primitives.core.cipher import BlockCipher
from primitives.core.errors import InputError
from primitives.core.sbox import Sbox
from primitives.core.word import Word


class ReflectionCipher(BlockCipher):
    """A round is one S-box layer, and the middle counts as two. A span starts and ends with S-boxes.

    A subclass gives `sbox` and what lies between its layers: `forward(state, round_key, i)` follows layer i
    of the first half, `middle(state, round_key)` joins the halves, and `backward(state, round_key, i)` comes
    before inverse layer i.
    """

    sbox: Sbox
    forward: Callable[..., Word]
    middle: Callable[..., Word]
    backward: Callable[..., Word]

    def round(self, state: Word, round_key: Word, i: int) -> Word:
        half = self.rounds // 2
        if i >= half:
            if i > max(half, self.span.start):
                state = self.backward(state, round_key, i)
            return self.sbox.inverse.layer(state)
        state = self.sbox.layer(state)
        if i == self.span[-1]:
            return state
        return self.middle(state, round_key) if i == half - 1 else self.forward(state, round_key, i)

    def select(self, rounds: int | str, start: int | None) -> range:
        """`f+2+b` is f rounds, the middle and b inverse rounds. A bare number puts an odd round in front."""
        half = self.rounds // 2
        if split := re.fullmatch(r"(\d+)\+(\d+)\+(\d+)", "".join(str(rounds).split())):
            forward, middle, backward = map(int, split.groups())
            if middle != 2:
                raise InputError(f"the middle of {self.name} counts as 2 rounds, not {middle}")
            if start is not None:
                raise InputError(f"the span {rounds} fixes its first round, so it takes no start")
            return range(half - 1 - forward, half + 1 + backward)
        if "+" in str(rounds):
            raise InputError(f"a span is written forward+2+backward, as in 2+2+1, not {rounds!r}")
        span = super().select(rounds, start)
        first = half - (len(span) + 1) // 2
        return span if start is not None else range(first, first + len(span))

    @property
    def span_name(self) -> str:
        forward, backward = self.rounds // 2 - 1 - self.span.start, self.span.stop - self.rounds // 2 - 1
        if min(forward, backward) >= 0:
            return f"{forward}+2+{backward} rounds"
        return super().span_name + " (from round 0)" * (self.span.start == 0)
