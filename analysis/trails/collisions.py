"""Searches take every round to be a permutation. This refuses a definition whose round is not."""

from contextlib import suppress
from functools import lru_cache

from analysis.runtime.clock import Clock
from analysis.solvers.model import Model
from analysis.solvers.sat import Sat, Undecided
from analysis.trails.rules.values import compute, with_constants
from primitives import InputError
from primitives.core.folding import fold
from primitives.core.inversion import invertible
from primitives.core.program import Program
from primitives.core.word import to_hex

_CONFLICTS = 20_000


def refuse_collisions(program: Program, name: str) -> None:
    """Most rounds can be undone box by box. For the others, a solver looks for two states with one image."""
    if not invertible(program) and (pair := _collision(program)):
        raise InputError(f"{name} is not a permutation: under some key it maps {pair[0]} and {pair[1]} to one state")


@lru_cache(maxsize=256)
def _collision(program: Program) -> list[str] | None:
    step, size, model = fold(program), program.nodes[0].width, Model()
    key = model.word(program.nodes[1].width)
    states, images = [model.word(size), model.word(size)], []
    for state in states:
        literals = with_constants(program, state + key)
        for box in step.boxes:
            compute(model, box.operation, model.linear(box.inputs, literals), made := model.word(len(box.outputs)))
            literals += made
        images.append(model.linear(step.outputs, literals))
    model.clause(*map(model.xor, zip(*states, strict=True)))
    for pair in zip(*images, strict=True):
        model.clause(-model.xor(pair))
    with suppress(Undecided):
        if solution := Sat(model, Clock(), conflicts=_CONFLICTS).solve():
            return [to_hex(solution.value(state), size) for state in states]
    return None
