"""Whether any trail joins two ends: one model, asked again and again."""

from collections.abc import Callable, Sequence
from typing import Protocol

from analysis.solvers.model import TRUE, Model, Solution
from analysis.solvers.sat import Sat
from analysis.trails.chain import Chain
from analysis.trails.ends import End
from analysis.trails.link import Encoding, encode
from analysis.trails.restricted import restrict
from analysis.trails.rules.values import compute


class Solver(Protocol):
    def solve(self, assumptions: Sequence[int] = ...) -> Solution | None: ...


def encode_chain(model: Model, chain: Chain, markov: bool) -> Encoding:
    """All trails. Unless `markov`, a difference passes a key-free box only if some pair of values does."""
    encoding = encode(model, restrict(chain, chain.bit_links()), None)
    for box in [] if markov or chain.linear else chain.keyless:
        values = [*model.word(box.circuit.width - 1), TRUE]
        for (i, j), part in zip(box.first + box.second, box.circuit.boxes, strict=True):
            pair = model.linear(part.inputs, values), model.word(len(part.outputs))
            differences = zip(pair, encoding.links[i].boxes[j], strict=True)
            compute(model, part.operation, *pair)
            compute(model, part.operation, *([*map(model.xor, zip(*side, strict=True))] for side in differences))
            values += pair[1]
    return encoding


class Oracle:
    def __init__(self, chain: Chain, markov: bool, backend: Callable[[Model], Solver]) -> None:
        self.chain, self.model = chain, Model()
        self.encoding = encode_chain(self.model, chain, markov)
        self.solver = backend(self.model)
        self._literals: dict[tuple[bool, End], list[int]] = {}

    def prefer_sparse(self) -> None:
        """Sparse trails are the likely ones."""
        if isinstance(self.solver, Sat):
            self.solver.prefer(range(-self.model.variables, -1))

    def assumptions(self, input: End, output: End) -> list[int]:
        for last, end in (sides := ((self.chain.linear, input), (not self.chain.linear, output))):
            if (last, end) not in self._literals:
                self._literals[last, end] = end.literals(self.model, self.encoding.states[-last])
        return self._literals[sides[0]] + self._literals[sides[1]]

    def solve(self, input: End, output: End) -> Solution | None:
        """A trail between the cipher's input and output, or None if there is none."""
        return self.solver.solve(self.assumptions(input, output))
