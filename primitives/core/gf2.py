"""Linear algebra over GF(2), with integers as vectors."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import accumulate, pairwise
from operator import or_


def ones(vector: int) -> Iterator[int]:
    """The positions of the set bits, lowest first."""
    while vector:
        low = vector & -vector
        yield low.bit_length() - 1
        vector ^= low


def mask_of(positions: Iterable[int]) -> int:
    return sum(1 << i for i in positions)


def runs(sizes: Iterable[int], start: int = 0) -> list[range]:
    """Consecutive runs of positions, of the given sizes."""
    return [range(*ends) for ends in pairwise(accumulate(sizes, initial=start))]


def support(vectors: Iterable[int]) -> int:
    """The bits that are set in any of the vectors."""
    return reduce(or_, vectors, 0)


def gather(value: int, positions: Iterable[int]) -> int:
    """Bit i of the result is bit `positions[i]` of the value."""
    return sum((value >> position & 1) << i for i, position in enumerate(positions))


def scatter(value: int, positions: Sequence[int]) -> int:
    """Bit i of the value goes to bit `positions[i]`."""
    return sum(1 << positions[i] for i in ones(value))


def combine(vectors: Sequence[int], choice: int) -> int:
    """The sum of the vectors that the bits of `choice` select."""
    total = 0
    for i in ones(choice):
        total ^= vectors[i]
    return total


def evaluate(forms: Sequence[int], vector: int) -> int:
    """Bit i of the result is the inner product of `forms[i]` and `vector`."""
    return sum(((form & vector).bit_count() & 1) << i for i, form in enumerate(forms))


def transpose(vectors: Sequence[int], width: int) -> tuple[int, ...]:
    result = [0] * width
    for i, vector in enumerate(vectors):
        for j in ones(vector):
            result[j] |= 1 << i
    return tuple(result)


def all_sums(vectors: Iterable[int]) -> list[int]:
    """Entry i is `combine(vectors, i)`."""
    table = [0]
    for vector in vectors:
        table += [entry ^ vector for entry in table]
    return table


class Basis:
    """An echelon basis that remembers how each vector is made of those added so far."""

    def __init__(self, vectors: Iterable[int] = ()) -> None:
        self._rows: dict[int, tuple[int, int]] = {}
        self.count = 0
        self.kernel: list[int] = []
        """Independent choices of the added vectors that sum to zero."""
        self.extend(vectors)

    @property
    def rank(self) -> int:
        return len(self._rows)

    def extend(self, vectors: Iterable[int]) -> None:
        for vector in vectors:
            rest, choice = self._reduce(vector, 1 << self.count)
            self.count += 1
            if rest:
                self._rows[rest.bit_length()] = rest, choice
            else:
                self.kernel.append(choice)

    def solve(self, vectors: Iterable[int]) -> list[int] | None:
        """For each vector, a choice of added vectors that sums to it; None if one has none."""
        choices = []
        for vector in vectors:
            rest, choice = self._reduce(vector, 0)
            if rest:
                return None
            choices.append(choice)
        return choices

    def _reduce(self, vector: int, choice: int) -> tuple[int, int]:
        while row := self._rows.get(vector.bit_length()):
            vector ^= row[0]
            choice ^= row[1]
        return vector, choice


def rank(vectors: Iterable[int]) -> int:
    return Basis(vectors).rank


def reduced(vectors: Iterable[int]) -> frozenset[int]:
    """The reduced echelon basis, which is the same for all lists with the same span."""
    basis: set[int] = set()
    for vector in vectors:
        for other in basis:
            vector = min(vector, vector ^ other)
        basis = {min(other, other ^ vector) for other in basis} | {vector} - {0}
    return frozenset(basis)


def connected(masks: Sequence[int]) -> list[list[int]]:
    """The indices of `masks`, grouped so that different groups share no bit."""
    groups: list[tuple[int, list[int]]] = []
    for i, mask in enumerate(masks):
        members = [i]
        for other, indices in [group for group in groups if group[0] & mask]:
            groups.remove((other, indices))
            mask |= other
            members += indices
        groups.append((mask, members))
    return sorted(sorted(members) for _, members in groups)
