"""Which rule each box of a step follows."""

from functools import lru_cache

from analysis.graph import views
from analysis.trails.rules.addition import AdditionRule
from analysis.trails.rules.gates import GatesRule, wiring
from analysis.trails.rules.rule import Rule
from analysis.trails.rules.table import MAX_MODEL_BITS, TabulatedRule, table_rule
from primitives import Sbox
from primitives.core import gf2
from primitives.core.folding import Box, Operation, Step, constants, fold
from primitives.core.program import Kind, Program


def with_rules(program: Program, width: int, linear: bool) -> Step[Rule]:
    """The folded program, as seen by properties of its first `width` input bits."""
    step = fold(program)
    only_sboxes = all(isinstance(box.operation, Sbox) for box in step.boxes)
    return _with_rules(step, width, linear, *(0, 0) if only_sboxes else constants(program))


@lru_cache(maxsize=1024)
def _with_rules(step: Step[Operation], width: int, linear: bool, fixed: int, ones: int) -> Step[Rule]:
    def ruled(box: Box[Operation]) -> Box[Rule]:
        if isinstance(box.operation, Sbox):
            return Box(table_rule(box.operation, linear), box.inputs, box.outputs)
        size = len(box.outputs)
        inputs, gates = (box.inputs, ()) if box.operation is Kind.ADD else wiring(box.inputs)
        # These rules take their inputs to be independent and uniform. Where they are not, a table is exact.
        basis = sorted(gf2.reduced(form & ~fixed for form in inputs))
        exact = len(basis) == len(inputs)
        if not exact and basis and len(basis) + size <= MAX_MODEL_BITS:
            return Box(TabulatedRule(_tabulate(box, basis, fixed, ones), linear), tuple(basis), box.outputs)
        return Box(GatesRule(gates, linear, exact) if gates else AdditionRule(size, linear, exact), inputs, box.outputs)

    return views.restricted(views.relabelled(step, ruled), width)


def _tabulate(box: Box[Operation], basis: list[int], fixed: int, ones: int) -> Sbox:
    rows, size = gf2.Basis(basis).solve(form & ~fixed for form in box.inputs) or [], len(box.outputs)
    offset = gf2.evaluate(box.inputs, ones)
    operands = (divmod(value ^ offset, 1 << size) for value in gf2.all_sums(gf2.transpose(rows, len(basis))))
    return Sbox(((a + b) % (1 << size) if box.operation is Kind.ADD else a & b for a, b in operands), size)
