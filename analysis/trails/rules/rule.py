"""What every box's rule offers.

Searches run with the data for differences, and against it for masks. So `a` is a box's input difference or
its output mask, `b` is the other side, and a zero `a` always forces a zero `b`.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from fractions import Fraction

from analysis.solvers.model import Model
from analysis.trails.cost import Term


class Rule(ABC):
    linear: bool
    exact = True
    """False if the box's inputs are taken as independent and uniform, but are not."""

    @abstractmethod
    def probability(self, a: int, b: int) -> Fraction:
        """The probability or absolute correlation, by arithmetic that shares nothing with the constraints."""

    @abstractmethod
    def lightest(self, a: int) -> int:
        """A possible and light `b`."""

    @abstractmethod
    def constrain(self, model: Model, a: Sequence[int], b: Sequence[int], spare: int | None) -> list[Term]:
        """Allow the possible transitions, and return terms whose least sum is the transition's cost.

        Those that cost over `spare` more than the box's cheapest active one may be left out. Without
        `spare`, costs are not needed.
        """
