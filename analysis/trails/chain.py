"""A cipher's span as a chain of steps for one kind of property."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

from analysis.components.patterns import Cells
from analysis.graph import views
from analysis.graph.cells import infer_cells
from analysis.graph.graph import Graph
from analysis.graph.keyless import KeylessBox, keyless_boxes
from analysis.trails.bit_link import BitLink, bit_link
from analysis.trails.cell_link import CellLink, cell_link
from analysis.trails.cost import Measure
from analysis.trails.rules.addition import AdditionRule
from analysis.trails.rules.gates import GatesRule, wiring
from analysis.trails.rules.rule import Rule
from analysis.trails.rules.table import TableRule, table_rule
from primitives import BlockCipher, Sbox
from primitives.core.folding import Box, Operation, Step, fold
from primitives.core.program import Kind


@dataclass(frozen=True)
class Chain:
    """Differences run through `steps` from the cipher's input, and masks from its output."""

    cipher: BlockCipher
    linear: bool = False

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.cipher)

    @property
    def width(self) -> int:
        return self.cipher.block_size

    @cached_property
    def stages(self) -> list[tuple[int, Step[Rule]]]:
        """In the cipher's order: each stage's number in the graph, and its step. Plain key whitening is left out."""
        steps = (_with_rules(fold(program), self.width, self.linear) for program in self.graph.data_path)
        return [
            (i, step) for i, step in enumerate(steps) if self.graph.stages[i].is_round or not views.is_identity(step)
        ]

    @cached_property
    def steps(self) -> tuple[Step[Rule], ...]:
        """In the order of the search."""
        steps = tuple(step for _, step in self.stages)
        return tuple(map(_transposed, steps[::-1])) if self.linear else steps

    @cached_property
    def cells(self) -> Cells:
        whole = Graph(self.cipher.reduced(self.cipher.rounds, 0))
        return _cells(tuple(dict.fromkeys(map(fold, whole.data_path))), self.width)

    def bit_links(self, measure: Measure = "weight") -> tuple[BitLink, ...]:
        return tuple(bit_link(step, measure, (1 << self.width) - 1) for step in self.steps)

    def cell_links(self) -> tuple[CellLink, ...]:
        return tuple(cell_link(step, self.cells, self.cells, (1 << len(self.cells)) - 1) for step in self.steps)

    @cached_property
    def keyless(self) -> list[KeylessBox]:
        """The boxes that two S-box layers form where no key lies between them. Places refer to `stages`."""
        return keyless_boxes([self.graph.data_path[i] for i, _ in self.stages])

    @cached_property
    def rules(self) -> set[Rule]:
        return {box.operation for step in set(self.steps) for box in step.boxes}

    @property
    def only_sboxes(self) -> bool:
        return all(isinstance(rule, TableRule) for rule in self.rules)

    @property
    def only_permutes_bits(self) -> bool:
        forms = (
            form
            for step in set(self.steps)
            for group in (step.outputs, *(b.inputs for b in step.boxes))
            for form in group
        )
        return all(form.bit_count() == 1 for form in forms)

    def model(self, markov: bool) -> str:
        """What a result about two ends assumes."""
        return self.assumptions + ", key-free boxes exact" * (not markov and bool(self.keyless))

    @property
    def assumptions(self) -> str:
        gates = [rule for rule in self.rules if isinstance(rule, GatesRule)]
        independent = any(rule.size == 2 * len(rule.gates) for rule in gates)
        return "independent round keys" + ", ANDs taken one by one" * independent


@lru_cache(maxsize=1024)
def _with_rules(step: Step[Operation], width: int, linear: bool) -> Step[Rule]:
    def ruled(box: Box[Operation]) -> Box[Rule]:
        if isinstance(box.operation, Sbox):
            return Box(table_rule(box.operation, linear), box.inputs, box.outputs)
        if box.operation is Kind.ADD:
            return Box(AdditionRule(len(box.outputs), linear), box.inputs, box.outputs)
        inputs, gates = wiring(box.inputs)
        return Box(GatesRule(gates, linear), inputs, box.outputs)

    return views.restricted(views.relabelled(step, ruled), width)


_transposed = lru_cache(maxsize=1024)(views.transposed)


@lru_cache(maxsize=64)
def _cells(steps: tuple[Step[Operation], ...], width: int) -> Cells:
    return infer_cells(tuple(views.restricted(step, width) for step in steps))
