"""Two S-box layers with no key between them, merged into exact boxes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from analysis.graph.views import fed_by, substituted
from primitives import Sbox, Word
from primitives.core import gf2
from primitives.core.folding import Box, Operation, Step, constants, fold
from primitives.core.program import Program, record
from primitives.core.sbox import MAX_SBOX_SIZE

Place = tuple[int, int]
"""A stage, and the number of a box among those of it that the state feeds."""


@dataclass(frozen=True)
class KeylessBox:
    """The box takes the inputs of the `first` S-boxes to the outputs of the `second`, each from the lowest bits."""

    first: tuple[Place, ...]
    second: tuple[Place, ...]
    circuit: Step[Sbox]
    """Its last given variable is the constant 1."""

    @cached_property
    def sbox(self) -> Sbox:
        return _tabulate(self.circuit)


def keyless_boxes(programs: list[Program]) -> list[KeylessBox]:
    """The key-free boxes within a stage or across two."""
    counts = [len(fed_by(fold(program), program.nodes[0].width)) for program in programs]
    found: list[KeylessBox] = []
    taken: set[Place] = set()
    for i in range(len(programs)):
        pair = _joined(programs[i : i + 2])
        step = fold(pair)
        state, (fixed, ones) = pair.nodes[0].width, constants(pair)
        live = fed_by(step, state)
        numbers = [(i + k, j) for k, count in enumerate(counts[i : i + 2]) for j in range(count)]
        place = dict(zip(live, numbers, strict=True))
        for first, second in _groups(step, state, fixed):
            places = tuple(place[j] for j in first), tuple(place[j] for j in second)
            if not taken & {*places[0], *places[1]}:
                taken.update(*places)
                found.append(KeylessBox(*places, _circuit(step, first, second, ones)))
    return found


def _joined(programs: list[Program]) -> Program:
    def run(state: Word, *keys: Word) -> Word:
        for program, key in zip(programs, keys, strict=True):
            state = program(state, key)
        return state

    return record(run, programs[0].nodes[0].width, *(program.nodes[1].width for program in programs))


@lru_cache(maxsize=64)
def _groups(step: Step[Operation], state: int, fixed: int) -> list[tuple[list[int], list[int]]]:
    sboxes = [j for j in fed_by(step, state) if isinstance(step.boxes[j].operation, Sbox)]
    uses = [gf2.support(box.inputs) & ~fixed for box in step.boxes]
    makes = [gf2.mask_of(box.outputs) for box in step.boxes]
    made = gf2.support(makes[j] for j in sboxes)
    keyless = [j for j in sboxes if not uses[j] & ~made]
    feeders = [gf2.mask_of(k for k in sboxes if makes[k] & uses[j]) for j in keyless]

    def closed() -> Iterator[tuple[list[int], list[int]]]:
        for members in gf2.connected(feeders):
            first, second = (
                list(gf2.ones(gf2.support(feeders[m] for m in members))),
                [keyless[m] for m in members],
            )
            elsewhere = gf2.support([*step.outputs, *(used for j, used in enumerate(uses) if j not in second)])
            sizes = (
                sum(len(step.boxes[j].inputs) for j in first),
                sum(len(step.boxes[j].outputs) for j in second),
            )
            shared = set(first) & set(second) or any(makes[j] & elsewhere for j in first)
            level = any(set(first) <= set(layer) for layer in step.layers)
            if level and not shared and max(sizes) <= MAX_SBOX_SIZE:
                yield first, second

    return list(closed())


def _circuit(step: Step[Operation], first: list[int], second: list[int], known: int) -> Step[Sbox]:
    one = sum(len(step.boxes[j].inputs) for j in first)
    images = [(known >> i & 1) << one for i in range(step.variables)]
    boxes: list[Box[Sbox]] = []
    entry, top = iter(range(one)), one + 1
    for j in first + second:
        box = step.boxes[j]
        assert isinstance(box.operation, Sbox)
        inputs = tuple(1 << next(entry) for _ in box.inputs) if j in first else substituted(box.inputs, images)
        boxes.append(Box(box.operation, inputs, range(top, top := top + len(box.outputs))))
        images[box.outputs.start : box.outputs.stop] = boxes[-1].output_forms
    return Step(one + 1, tuple(boxes), tuple(form for box in boxes[len(first) :] for form in box.output_forms))


@lru_cache(maxsize=32)
def _tabulate(circuit: Step[Sbox]) -> Sbox:
    x = np.arange(1 << circuit.width - 1, 1 << circuit.width)
    bits = [x >> i & 1 for i in range(circuit.width)]

    def word(forms: tuple[int, ...]) -> np.ndarray:
        value = np.zeros_like(x)
        for i, form in enumerate(forms):
            for variable in gf2.ones(form):
                value ^= bits[variable] << i
        return value

    for box in circuit.boxes:
        y = np.array(box.operation.table)[word(box.inputs)]
        bits += [y >> i & 1 for i in range(len(box.outputs))]
    return Sbox(word(circuit.outputs).tolist(), len(circuit.outputs))
