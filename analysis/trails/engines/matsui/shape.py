"""Recognising such a cipher in a window of links."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from analysis.trails.bit_link import BitLink
from analysis.trails.cost import Measure
from analysis.trails.engines.engine import core
from analysis.trails.link import Path, Window
from analysis.trails.rules.addition import AdditionRule
from analysis.trails.rules.rule import Rule
from analysis.trails.rules.table import TableRule
from primitives import LinearMap
from primitives.core import gf2

_MAX_CELL_SIZE = 8


@dataclass(frozen=True)
class Shape:
    """Each round turns an entry word into an exit word, and `joint` takes that to the next entry word.

    For S-boxes these are their inputs and their outputs. For an addition they are (p, q) and (p + q, q).
    """

    rules: tuple[Rule, ...]
    measure: Measure
    joint: LinearMap

    @property
    def adds(self) -> bool:
        return isinstance(self.rules[0], AdditionRule)

    @cached_property
    def cells(self) -> int:
        return 2 if self.adds else len(self.rules)

    @cached_property
    def cell_size(self) -> int:
        return self.joint.input_size // self.cells

    @cached_property
    def permutes_bits(self) -> bool:
        return all(column.bit_count() == 1 for column in self.joint.columns)


def shape_of(windows: Sequence[Window]) -> Shape | None:
    """The shape that all the windows share, if they have one."""
    cores = [core(window) for window in windows]
    rounds = [
        _round(link) if isinstance(link, BitLink) else None for link in {link for links in cores for link in links}
    ]
    if not all(cores) or None in rounds or len({found.rules for found in rounds if found}) != 1:
        return None
    pairs = {pair for links in cores for pair in pairwise(links)}
    joints = {_of(second).entry @ _of(first).exit for first, second in pairs}
    first = _of(cores[0][0])
    if len(joints) > 1:
        return None
    return Shape(first.rules, first.link.measure, joints.pop() if joints else first.entry @ first.exit)


def path_of(window: Window, entry: int, exits: Sequence[int]) -> Path:
    """The path that has this first entry word and these exit words, and goes on greedily after the last."""
    start = next(i for i, link in enumerate(window) if link.has_boxes)
    state = _of(window[start]).entry.inverse(entry)
    for link in reversed(window[:start]):
        assert isinstance(link, BitLink)
        state = LinearMap.from_rows(link.step.outputs, link.width).inverse(state)
    states, transitions, words = [state], [], iter(exits)
    for link in window:
        assert isinstance(link, BitLink)
        boxes, state = link.follow(states[-1], next(words, None) if link.has_boxes else None)
        transitions.append(boxes)
        states.append(state)
    return Path(tuple(states), tuple(transitions))


@dataclass(frozen=True)
class _Round:
    link: BitLink
    rules: tuple[Rule, ...]
    entry: LinearMap
    """From the state before the round."""
    exit: LinearMap
    """To the state after it."""


def _of(link: object) -> _Round:
    assert isinstance(link, BitLink)
    found = _round(link)
    assert found
    return found


@lru_cache(maxsize=64)
def _round(link: BitLink) -> _Round | None:
    step = link.step
    rules = tuple(box.operation for box in step.boxes)
    inputs = tuple(form for box in step.boxes for form in box.inputs)
    made = tuple(form for box in step.boxes for form in box.output_forms)
    if len(step.layers) != 1 or link.nonzero.bit_count() != step.width or len(inputs) != step.width:
        return None
    size = len(step.boxes[0].outputs)
    if len(rules) == 1 and isinstance(rules[0], AdditionRule) and not rules[0].linear and size <= 64:
        options = [(inputs, made + inputs[size:]), (inputs[size:] + inputs[:size], made + inputs[:size])]
    elif all(isinstance(r, TableRule) and r.sbox.bijective and r.sbox.input_size == size for r in rules):
        options = [(inputs, made)] * (size <= _MAX_CELL_SIZE and len(rules) <= 2 * (64 // size))
    else:
        return None
    for entry, leaving in options:
        if rows := gf2.Basis(leaving).solve(step.outputs):
            maps = LinearMap.from_rows(entry, step.width), LinearMap.from_rows(rows, step.width)
            if all(matrix.bijective for matrix in maps):
                return _Round(link, rules, *maps)
    return None
