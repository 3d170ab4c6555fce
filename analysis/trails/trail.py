"""Trails and truncated trails, in the cipher's own order. Each is checked as it is made."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from analysis.results.result import Result
from analysis.results.tables import Rows, text
from analysis.trails import checks
from analysis.trails.bit_link import is_sbox
from analysis.trails.cell_link import CellLink
from analysis.trails.chain import Chain
from analysis.trails.cost import weight_of
from analysis.trails.link import Path, Transitions
from primitives.core.word import to_hex

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Round:
    """One stage of a trail. In a truncated trail, values are patterns: bit i is the activity of cell i."""

    name: str
    input: int
    output: int
    boxes: Transitions
    """(input, output) at each box."""
    layers: list[list[int]]
    """The boxes of each layer, as indices."""
    active: int
    probability: Fraction = Fraction(1)
    """Or the absolute correlation."""


@dataclass(frozen=True, repr=False)
class _Witness(Result):
    chain: Chain
    rounds: tuple[Round, ...]

    @property
    def input(self) -> int:
        return self.rounds[0].input

    @property
    def output(self) -> int:
        return self.rounds[-1].output

    @property
    def active(self) -> int:
        """The number of active S-boxes."""
        return sum(stage.active for stage in self.rounds)

    @property
    def patterns(self) -> list[int]:
        """For each layer of boxes, bit j says whether box j is active."""
        return [sum(any(box) << j for j, box in enumerate(boxes)) for _, boxes in self._layers()]

    def _layers(self) -> Iterator[tuple[str, list[tuple[int, int]]]]:
        for stage in self.rounds:
            for k, layer in enumerate(stage.layers):
                yield stage.name + f", layer {k}" * (len(stage.layers) > 1), [stage.boxes[j] for j in layer]

    def _label(self, box: tuple[int, int]) -> str:
        return " "

    def draw(self) -> Figure:
        from analysis.results import drawing

        names, layers = zip(*self._layers(), strict=True) if self.patterns else ((), ())
        rows = [[self._label(box) if any(box) else "" for box in reversed(boxes)] for boxes in layers]
        width = max(map(len, rows), default=1) * max((0.36, *(0.07 * len(cell) for row in rows for cell in row)))
        figure, (axes,) = drawing.canvas(str(self).partition(" (")[0], 1.5 + width, 0.6 + 0.28 * len(rows))
        drawing.cell_rows(axes, names, rows)
        return figure


def _stages(chain: Chain, path: Path) -> Iterator[tuple[str, Any, int, Transitions, int]]:
    """Name, forward step, input, (input, output) at each box, and output."""
    states, transitions = path
    if chain.linear:
        states = states[::-1]
        transitions = tuple(tuple((b, a) for a, b in reversed(step)) for step in reversed(transitions))
    if not states[0] or not states[-1]:
        raise checks.BadWitness("the trail is zero at one end")
    for i, (number, step) in enumerate(chain.stages):
        yield chain.graph.stages[number].name, step, states[i], transitions[i], states[i + 1]


@dataclass(frozen=True, repr=False)
class Trail(_Witness):
    """Differences or masks at every box."""

    @staticmethod
    def checked(chain: Chain, path: Path) -> Trail:
        check = checks.check_masks if chain.linear else checks.check_differences
        rounds = []
        for name, step, before, boxes, after in _stages(chain, path):
            probability = math.prod(check(step, before, boxes, after), start=Fraction(1))
            active = sum(any(ends) and is_sbox(box.operation) for box, ends in zip(step.boxes, boxes, strict=True))
            rounds.append(Round(name, before, after, boxes, step.layers, active, probability))
        return Trail(chain, tuple(rounds))

    @property
    def probability(self) -> Fraction:
        """Exact. For a linear trail, the absolute correlation."""
        return math.prod((stage.probability for stage in self.rounds), start=Fraction(1))

    @property
    def weight(self) -> float:
        return weight_of(self.probability)

    def hex(self, value: int) -> str:
        return to_hex(value, self.chain.width)

    def __repr__(self) -> str:
        kind, quantity = ("linear", "correlation") if self.chain.linear else ("differential", "probability")
        return (
            f"{kind} trail, {self.chain.cipher}: {quantity} 2^-{text(self.weight)} "
            f"({self.hex(self.input)} -> {self.hex(self.output)}; {self.chain.assumptions})"
        )

    def _label(self, box: tuple[int, int]) -> str:
        return f"{box[0]:x}>{box[1]:x}"

    def rows(self) -> Rows:
        return [
            {
                "stage": stage.name,
                "input": self.hex(stage.input),
                "output": self.hex(stage.output),
                "active": stage.active,
                "weight": weight_of(stage.probability),
            }
            for stage in self.rounds
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "input": self.hex(self.input),
            "output": self.hex(self.output),
            "active": self.active,
            "weight": self.weight,
            "probability": str(self.probability),
            "stages": [
                {**row, "boxes": [[f"{x:x}", f"{y:x}"] for x, y in stage.boxes]}
                for row, stage in zip(self.rows(), self.rounds, strict=True)
            ],
        }


@dataclass(frozen=True, repr=False)
class TruncatedTrail(_Witness):
    """Which cells and S-boxes are active."""

    @staticmethod
    def checked(chain: Chain, links: Sequence[CellLink], path: Path) -> TruncatedTrail:
        for i, link in enumerate(links):
            if link.exact:
                checks.check_pattern(link.step, link.cells, path.states[i], path.transitions[i], path.states[i + 1])
        rounds = (
            Round(name, before, after, boxes, step.layers, sum(map(any, boxes)))
            for name, step, before, boxes, after in _stages(chain, path)
        )
        return TruncatedTrail(chain, tuple(rounds))

    def hex(self, pattern: int) -> str:
        return to_hex(pattern, len(self.chain.cells))

    def __repr__(self) -> str:
        return (
            f"truncated {'linear' if self.chain.linear else 'differential'} trail, {self.chain.cipher}: "
            f"{self.active} active S-boxes (patterns {self.hex(self.input)} -> {self.hex(self.output)})"
        )

    def rows(self) -> Rows:
        def picture(stage: Round) -> list[str]:
            return ["".join(".x"[any(stage.boxes[j])] for j in reversed(layer)) for layer in stage.layers]

        return [
            {
                "stage": s.name,
                "input": self.hex(s.input),
                "output": self.hex(s.output),
                "active": s.active,
                "sboxes": picture(s),
            }
            for s in self.rounds
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "input": self.hex(self.input),
            "output": self.hex(self.output),
            "active": self.active,
            "stages": self.rows(),
        }
