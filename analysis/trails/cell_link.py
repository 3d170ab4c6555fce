"""A step that follows only which cells are active, with each linear block's exact pattern relation."""

import copy
from collections.abc import Sequence
from functools import lru_cache

from analysis.components.patterns import Cells, Code, blocks
from analysis.solvers.model import Model
from analysis.trails.bit_link import is_sbox
from analysis.trails.cost import UNIT, Term
from analysis.trails.link import EncodedLink, Link, Transitions
from analysis.trails.relations import Relation, box_relation, code_relation, fixed
from analysis.trails.rules.rule import Rule
from analysis.trails.rules.table import TableRule
from primitives import InputError
from primitives.core import gf2
from primitives.core.folding import Step

_SMALL_BLOCK = 10


class CellLink(Link):
    """One Boolean variable for each cell; the first `width` are the input. Copies of a cell share its variable."""

    def __init__(self, step: Step[Rule], inputs: Cells, outputs: Cells, nonzero: int) -> None:
        self.step, self.cells, self.nonzero = step, (inputs, outputs), nonzero
        self.width = self.variables = len(inputs)
        self.has_boxes = bool(step.boxes)
        self.relations: list[tuple[tuple[int, ...], Relation]] = []
        self.boxes: list[tuple[int, int]] = []
        self._sources = {gf2.mask_of(cell): i for i, cell in enumerate(inputs)}
        """The variable of each free cell, by its bits."""
        self._sinks: list[tuple[int, tuple[int, ...]]] = []
        for box in step.boxes:
            rule = box.operation
            if not isinstance(rule, TableRule) or not is_sbox(rule):
                raise InputError("the cell model needs S-boxes, but this cipher has ANDs or additions; use model bits")
            a = b = self._sink(box.inputs)
            if rule.can_vanish:
                b = self._new()
                self.relations.append(((a, b), box_relation(True, bool(rule.counts[1:, 1:].any()))))
            self.boxes.append((a, b))
            self._sources[gf2.mask_of(box.outputs)] = b
        self.outputs = [self._sink(tuple(step.outputs[i] for i in cell)) for cell in outputs]
        self._relate_blocks()

    @property
    def exact(self) -> bool:
        return all(relation.exact for _, relation in self.relations)

    def encode(self, model: Model, state: list[int], spare: int | None) -> EncodedLink:
        literals = state + model.word(self.variables - self.width)
        for variables, relation in self.relations:
            relation.encode(model, [literals[v] for v in variables])
        boxes = [([literals[a]], [literals[b]]) for a, b in self.boxes]
        return EncodedLink([literals[v] for v in self.outputs], boxes, [Term(a[0], UNIT) for a, _ in boxes])

    def cost(self, transitions: Transitions) -> int:
        return UNIT * sum(a for a, _ in transitions)

    def given(self, width: int, pattern: int) -> "CellLink":
        """The link on its first `width` input cells, with the activity of the others fixed."""
        link = copy.copy(self)
        link.width = width
        link.relations = self.relations + [((v,), fixed(pattern >> v - width & 1)) for v in range(width, self.width)]
        return link

    def _new(self) -> int:
        self.variables += 1
        return self.variables - 1

    def _sink(self, forms: tuple[int, ...]) -> int:
        """The variable of a cell that is a linear function of the free ones."""
        used = gf2.support(forms)
        if used in self._sources and gf2.rank(forms) == used.bit_count():
            return self._sources[used]
        self._sinks.append((self._new(), forms))
        return self._sinks[-1][0]

    def _cells(self) -> tuple[list[int], Code]:
        sources = [(variable, tuple(1 << i for i in gf2.ones(bits))) for bits, variable in self._sources.items()]
        variables, code = zip(*sources, *self._sinks, strict=True)
        return list(variables), code

    def _relate_blocks(self) -> None:
        variables, code = self._cells()
        for members, _ in blocks(code):
            if len(members) > _SMALL_BLOCK:
                self._split_off_xors([i - len(self._sources) for i in members if i >= len(self._sources)])
        variables, code = self._cells()
        for members, part in blocks(code):
            if members[-1] >= len(self._sources):
                inputs = sum(i < len(self._sources) for i in members)
                self.relations.append((tuple(variables[i] for i in members), code_relation(part, inputs)))

    def _split_off_xors(self, sinks: Sequence[int]) -> None:
        """A free cell that is only added to one other, like a Feistel branch, leaves its block at no loss."""
        for bits, source in self._sources.items():
            users = [i for i in sinks if gf2.support(self._sinks[i][1]) & bits]
            if len(users) == 1:
                total, forms = self._sinks[users[0]]
                size, rest = len(forms), tuple(form & ~bits for form in forms)
                if gf2.rank(form & bits for form in forms) == gf2.rank(rest) == size == bits.bit_count():
                    self._sinks[users[0]] = self._new(), rest
                    x, y = (tuple(1 << i for i in range(first, first + size)) for first in (0, size))
                    xor = code_relation((x, y, tuple(map(int.__xor__, x, y))), 2)
                    self.relations.append(((source, self._sinks[users[0]][0], total), xor))


cell_link = lru_cache(maxsize=1024)(CellLink)
