"""Boxes on real values, for questions that differences alone cannot answer."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from analysis.solvers import minimise
from analysis.solvers.model import FALSE, Clauses, Model, constant, equal_to
from primitives import Sbox
from primitives.core.folding import Operation, constants
from primitives.core.program import Kind, Program


def with_constants(program: Program, inputs: list[int]) -> list[int]:
    """The literals of all given variables of `fold(program)`, from those of its inputs."""
    fixed, ones = constants(program)
    return inputs + constant(ones >> len(inputs), fixed.bit_count())


def compute(model: Model, operation: Operation, x: Sequence[int], y: Sequence[int]) -> None:
    """The box maps x to y."""
    if isinstance(operation, Sbox):
        model.include(_graph(operation), [*y, *x])
        return
    carry = FALSE
    for p, q, result in zip(x[: len(y)], x[len(y) :], y, strict=True):
        if operation is Kind.AND:
            model.clause(-model.xor([model.all([p, q]), result]))
        else:
            model.clause(-model.xor([p, q, carry, result]))
            carry = model.any(model.all(pair) for pair in ((p, q), (p, carry), (q, carry)))


def follow(model: Model, operation: Operation, x: Sequence[int], y: Sequence[int], a: int, b: int) -> None:
    """The box maps x to y, and x ^ a to y ^ b."""
    compute(model, operation, x, y)
    if a and isinstance(operation, Sbox):
        s = np.array(operation.table)
        model.include(minimise.clauses(s ^ s[np.arange(len(s)) ^ a] == b), x)
    elif a:
        compute(model, operation, equal_to(x, ~a), equal_to(y, ~b))


@lru_cache(maxsize=32)
def _graph(sbox: Sbox) -> Clauses:
    return minimise.clauses(np.array(sbox.table)[:, None] == np.arange(1 << sbox.output_size))
