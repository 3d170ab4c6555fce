"""Properties of a linear layer."""

import math
from dataclasses import dataclass
from typing import Any

from analysis.components.patterns import Cells, blocks, graph_code, min_weight, regular_cells
from analysis.results.result import Result, Status
from analysis.results.tables import Rows
from analysis.runtime.clock import Clock
from primitives import InputError, LinearMap
from primitives.core import gf2
from primitives.core.word import to_hex


@dataclass(frozen=True, repr=False)
class LinearProperties(Result):
    layer: LinearMap
    cell_size: int
    differential_branch: tuple[int, int]
    """Lower and upper bounds on the branch number, in cells. They are equal unless the time ran out."""
    linear_branch: tuple[int, int]

    @property
    def status(self) -> Status:
        return "proved" if all(a == b for a, b in (self.differential_branch, self.linear_branch)) else "bounded"

    @property
    def differential_branch_number(self) -> int | None:
        return _exact(self.differential_branch)

    @property
    def linear_branch_number(self) -> int | None:
        return _exact(self.linear_branch)

    @property
    def inverse(self) -> LinearMap | None:
        return self.layer.inverse if self.layer.bijective else None

    @property
    def transpose(self) -> LinearMap:
        return self.layer.transpose

    @property
    def fixed_point_basis(self) -> list[int]:
        """The fixed points are the sums of these."""
        return gf2.Basis(column ^ 1 << i for i, column in enumerate(self.layer.columns)).kernel

    def __repr__(self) -> str:
        return (
            f"{self.layer.input_size}-bit linear layer on {self.cell_size}-bit cells: branch numbers "
            f"{_text(self.differential_branch)} (differential) and {_text(self.linear_branch)} (linear), "
            f"2^{len(self.fixed_point_basis)} fixed points, {self.status}"
        )

    def to_dict(self) -> dict[str, Any]:
        def words(values: Any) -> list[str]:
            return [to_hex(value, self.layer.input_size) for value in values]

        return {
            "cell_size": self.cell_size,
            "status": self.status,
            "columns": words(self.layer.columns),
            "inverse": self.inverse and words(self.inverse.columns),
            "transpose": words(self.transpose.columns),
            "differential_branch": list(self.differential_branch),
            "linear_branch": list(self.linear_branch),
            "fixed_point_basis": words(self.fixed_point_basis),
        }

    def rows(self) -> Rows:
        values = {
            "invertible": self.layer.bijective,
            "involution": self.inverse == self.layer,
            "differential branch number": _text(self.differential_branch),
            "linear branch number": _text(self.linear_branch),
            "fixed points": f"2^{len(self.fixed_point_basis)}",
        }
        return [{"property": name, "value": value} for name, value in values.items()]


def linear_properties(
    layer: LinearMap, cell_size: int = 1, *, bitsliced: bool = False, time_limit: float | None = 10
) -> LinearProperties:
    """Inverse, transpose, branch numbers and fixed points. A large dense layer may get only bounds in time."""
    if layer.input_size != layer.output_size:
        raise InputError("a linear layer has as many output bits as input bits")
    cells = regular_cells(layer.input_size, cell_size, bitsliced)
    clock = Clock(time_limit)
    sides = [_BranchSearch(matrix, cells, clock) for matrix in (layer, layer.transpose)]

    def search() -> None:
        while [side for side in sides if side.advance()]:
            clock.progress = f"branch numbers {_text(sides[0].bounds)} and {_text(sides[1].bounds)}"

    clock.run(search)
    return LinearProperties(layer, cell_size, sides[0].bounds, sides[1].bounds)


class _BranchSearch:
    """The least branch number of a layer's independent blocks."""

    def __init__(self, layer: LinearMap, cells: Cells, clock: Clock) -> None:
        parts = {
            code: sum(i < len(cells) for i in members) for members, code in blocks(graph_code(layer.rows, cells, cells))
        }
        self._searches = [min_weight(code, inputs, math.inf, clock) for code, inputs in parts.items() if inputs]
        self._bounds = [(1, len(cells) + 1)] * len(self._searches)

    @property
    def bounds(self) -> tuple[int, int]:
        return min(low for low, _ in self._bounds), min(high for _, high in self._bounds)

    def advance(self) -> bool:
        for i, search in enumerate(self._searches):
            if self._bounds[i][0] < self.bounds[1]:
                self._bounds[i] = next(search)
        return _exact(self.bounds) is None


def _exact(bounds: tuple[int, int]) -> int | None:
    return bounds[0] if bounds[0] == bounds[1] else None


def _text(bounds: tuple[int, int]) -> str:
    return str(_exact(bounds) or f"{bounds[0]} to {bounds[1]}")
