"""Which rounds an analysis is asked about."""

import re
from collections.abc import Iterable

from primitives import BlockCipher, InputError, load

Cipher = BlockCipher | str
Rounds = int | str | Iterable[int | str] | None


def one_span(cipher: Cipher, rounds: int | str | None, start: int | None) -> BlockCipher:
    (span, *others), *more = spans(cipher, rounds, start)
    if others or more:
        raise InputError(f"this analysis takes one span of rounds, not {rounds}")
    return span


def spans(cipher: Cipher, rounds: Rounds, start: int | None, any_start: bool = False) -> list[list[BlockCipher]]:
    """For each count of rounds asked for, its span or, with `any_start`, all its windows."""
    cipher = load(cipher)
    if any_start and start is not None:
        raise InputError("give a start or ask for any start, not both")
    chosen = [cipher.reduced(count, start) for count in _counts(rounds)]
    if not chosen:
        raise InputError("no rounds are given")
    if not any_start:
        return [[span] for span in chosen]
    return [[cipher.reduced(len(s.span), i) for i in range(cipher.rounds - len(s.span) + 1)] for s in chosen]


def _counts(rounds: Rounds) -> Iterable[int | str | None]:
    if isinstance(rounds, str):
        for part in rounds.split(","):
            if ends := re.fullmatch(r"\s*(\d+)\s*(?:[-\N{EN DASH}]|\.\.)\s*(\d+)\s*", part):
                first, last = map(int, ends.groups())
                if first > last:
                    raise InputError(f"the range of rounds {part.strip()} runs backwards")
                yield from range(first, last + 1)
            else:
                yield part
    else:
        yield from rounds if isinstance(rounds, Iterable) else [rounds]
