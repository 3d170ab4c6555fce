"""Decryption from the encryption code, so that a variant can never have a stale inverse.

A round's output is a set of known linear forms. Any box whose inputs are known can be run forwards, and
a permutation whose outputs are known can be run backwards; either makes more forms known.
"""

from collections.abc import Callable
from functools import lru_cache
from itertools import groupby

from primitives.core import gf2
from primitives.core.errors import InputError
from primitives.core.folding import Box, Operation, Step, fold, given
from primitives.core.linear import LinearMap
from primitives.core.program import Kind, Program
from primitives.core.sbox import Sbox
from primitives.core.word import Word, concat

_Operation = Sbox | Callable[[Word, Word], Word]
_Move = tuple[_Operation, list[int], tuple[int, ...]]


def invert(program: Program, output: Word, key: Word) -> Word:
    """The state for which `program(state, key)` is `output`."""
    plan = _plan(fold(program), output.width)
    if plan is None:
        raise InputError("the round cannot be inverted layer by layer; if it is a permutation, define inverse_round")
    known = given(program, output, key)
    for operation, select in plan[0]:
        operand = select(known)
        value = operation.layer(operand) if isinstance(operation, Sbox) else operation(*operand.split(2)[::-1])
        known = concat(value, known)
    return plan[1](known)


def invertible(program: Program) -> bool:
    return _plan(fold(program), program.nodes[0].width) is not None


@lru_cache(maxsize=128)
def _plan(step: Step[Operation], size: int) -> tuple[list[tuple[_Operation, LinearMap]], LinearMap] | None:
    known = gf2.Basis([*step.outputs, *(1 << i for i in range(size, step.width))])
    stages = []
    waiting = list(step.boxes)
    while (state := known.solve(1 << i for i in range(size))) is None:
        moves = {box: move for box in waiting if (move := _move(box, known))}
        if not moves:
            return None
        waiting = [box for box in waiting if box not in moves]
        # Equal S-boxes run as one layer; every other operation runs alone.
        for _, group in groupby(moves.values(), lambda move: move[0] if isinstance(move[0], Sbox) else id(move)):
            operations, operands, learned = zip(*group, strict=True)
            stages.append((operations[0], LinearMap.from_rows([row for rows in operands for row in rows], known.count)))
            known.extend(form for forms in learned for form in forms)
    return stages, LinearMap.from_rows(state, known.count)


def _move(box: Box[Operation], known: gf2.Basis) -> _Move | None:
    """An operation, how its operand is made of known values, and the forms that its result makes known."""
    inputs, outputs = box.inputs, box.output_forms
    a, b = inputs[: len(outputs)], inputs[len(outputs) :]
    options: list[tuple[_Operation, tuple[int, ...], tuple[int, ...]]]
    if isinstance(box.operation, Sbox):
        options = [(box.operation, inputs, outputs)]
        if box.operation.bijective:
            options.append((box.operation.inverse, outputs, inputs))
    elif box.operation is Kind.AND:
        options = [(Word.__and__, inputs, outputs)]
    else:
        options = [
            (Word.__add__, inputs, outputs),
            (Word.__sub__, outputs + b, a),
            (Word.__sub__, outputs + a, b),
        ]
    for operation, needed, learned in options:
        if (operand := known.solve(needed)) is not None:
            return operation, operand, learned
    return None
