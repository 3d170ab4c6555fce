"""The cells of the state, inferred from where its bits meet S-boxes."""

from collections.abc import Iterable, Iterator

from analysis.components.patterns import Cells
from primitives import Sbox
from primitives.core import gf2
from primitives.core.folding import Operation, Step

_NO_SBOX_CELL = 4


def infer_cells(steps: tuple[Step[Operation], ...], given: Cells = ()) -> Cells:
    """Bits that enter or leave one S-box together, and the bits that wiring and XORs line up with those.

    Bounds hold for any choice of cells; this one makes them tight. Bits left over form runs of an S-box's size.
    """
    width = steps[0].width
    cells = [gf2.mask_of(cell) for cell in given]
    free = (1 << width) - 1 - sum(cells)
    count = -1
    while free and count < len(cells):
        count = len(cells)
        for group in [group for step in steps if step.boxes for group in _candidates(step, cells, free)]:
            if group and group & free == group:
                cells.append(group)
                free ^= group
    sizes = [len(box.inputs) for step in steps for box in step.boxes if isinstance(box.operation, Sbox)]
    size, rest = min(sizes, default=_NO_SBOX_CELL), list(gf2.ones(free))
    groups = [tuple(gf2.ones(cell)) for cell in cells] + [tuple(rest[i : i + size]) for i in range(0, len(rest), size)]
    return tuple(sorted(groups))


def _candidates(step: Step[Operation], cells: list[int], free: int) -> Iterator[int]:
    boxes = [box for box in step.boxes if isinstance(box.operation, Sbox)]
    yield from (_wires(form & free for form in box.inputs) for box in boxes)
    yield from (_wires(step.outputs[i] & free for i in gf2.ones(cell)) for cell in cells)
    for source in [gf2.mask_of(box.outputs) for box in boxes] + cells:
        reached = [i for i, form in enumerate(step.outputs) if form & source and free >> i & 1]
        if _wires(step.outputs[i] & source for i in reached) == source:
            yield gf2.mask_of(reached)


def _wires(forms: Iterable[int]) -> int:
    """The variables of the forms if each form is a different single one, and otherwise 0."""
    seen = 0
    for form in forms:
        if form.bit_count() != 1 or form & seen:
            return 0
        seen |= form
    return seen
