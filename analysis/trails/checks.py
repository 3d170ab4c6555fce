"""Checks of what an engine found. They use the cipher's forward steps and plain linear algebra, and no model."""

from fractions import Fraction
from functools import lru_cache

from analysis.components.patterns import Cells
from analysis.trails.link import Transitions
from analysis.trails.rules.rule import Rule
from analysis.trails.rules.table import TableRule
from primitives.core import gf2
from primitives.core.folding import Step


class BadWitness(RuntimeError):
    """An engine returned something that the cipher does not allow. This is a fault in Widetrail."""


def check_differences(step: Step[Rule], before: int, boxes: Transitions, after: int) -> list[Fraction]:
    """The probability of each box's transition, given as (input, output)."""
    values = before | sum(y << box.outputs.start for box, (_, y) in zip(step.boxes, boxes, strict=True))
    entering = [gf2.evaluate(box.inputs, values) for box in step.boxes]
    if entering != [x for x, _ in boxes] or gf2.evaluate(step.outputs, values) != after:
        raise BadWitness("a difference does not follow the linear layer")
    return _probabilities(step, boxes)


def check_masks(step: Step[Rule], before: int, boxes: Transitions, after: int) -> list[Fraction]:
    """The absolute correlation of each box's (input, output) masks. All other terms must cancel."""
    total = before ^ gf2.combine(step.outputs, after)
    for box, (x, y) in zip(step.boxes, boxes, strict=True):
        total ^= gf2.combine(box.inputs, x) ^ y << box.outputs.start
    if total:
        raise BadWitness("a mask does not follow the linear layer")
    return _probabilities(step, tuple((y, x) for x, y in boxes))


def _probabilities(step: Step[Rule], transitions: Transitions) -> list[Fraction]:
    pairs = zip(step.boxes, transitions, strict=True)
    result = [box.operation.probability(a, b) if a or b else Fraction(1) for box, (a, b) in pairs]
    if not all(result):
        raise BadWitness("a box has an impossible transition")
    return result


@lru_cache(maxsize=4096)
def check_pattern(step: Step[Rule], cells: tuple[Cells, Cells], before: int, boxes: Transitions, after: int) -> None:
    """With its inactive cells at zero, the step's linear map must leave every active cell free to be non-zero."""
    claims = [(before >> i & 1, [1 << bit for bit in cell]) for i, cell in enumerate(cells[0])]
    claims += [(after >> i & 1, [step.outputs[bit] for bit in cell]) for i, cell in enumerate(cells[1])]
    for box, (a, b) in zip(step.boxes, boxes, strict=True):
        assert isinstance(box.operation, TableRule)
        if b > a or (a > b and not box.operation.can_vanish):
            raise BadWitness("an S-box changes its activity")
        claims += [(a, list(box.inputs)), (b, list(box.output_forms))]
    zero = gf2.Basis(form for active, forms in claims if not active for form in forms)
    if any(active and zero.solve(forms) is not None for active, forms in claims):
        raise BadWitness("a pattern does not follow the linear layer")
