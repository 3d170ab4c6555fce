"""Symmetries of a bit permutation, which let the search skip equivalent starting points."""

from analysis.trails.engines.matsui.shape import Shape

_DEPTH = 4


def symmetries(shape: Shape) -> list[tuple[int, ...]]:
    """Permutations of the S-boxes that turn every trail into one of the same cost, such as RECTANGLE's rotations."""
    identity = tuple(range(shape.cells))
    if not shape.permutes_bits:
        return [identity]
    size = shape.cell_size
    wires = [divmod(column.bit_length() - 1, size) for column in shape.joint.columns]
    back = [divmod(column.bit_length() - 1, size) for column in shape.joint.inverse.columns]
    found = {identity}
    for target in range(1, shape.cells):
        # Moving one box fixes where its neighbours go, and so on through a stretch of rounds.
        images, waiting = {(0, 0): target}, [(0, 0)]
        while waiting and images:
            layer, cell = waiting.pop()
            for direction, table, bit in ((d, t, b) for d, t in ((1, wires), (-1, back)) for b in range(size)):
                (other, pin), (image, image_pin) = (table[c * size + bit] for c in (cell, images[layer, cell]))
                place = layer + direction, other
                if 0 <= place[0] <= _DEPTH and place not in images:
                    waiting.append(place)
                if pin != image_pin or (0 <= place[0] <= _DEPTH and images.setdefault(place, image) != image):
                    images = {}
                    break
        if len(images) == (_DEPTH + 1) * shape.cells:
            found.add(tuple(images[0, cell] for cell in identity))
    # Keep those that the next round, and the one before, see as another of them.
    while True:
        pairs = [(p, q) for p in found if (q := _seen_next(p, wires, size)) in found and _keeps(shape, p)]
        kept = {p for p, _ in pairs} & {q for _, q in pairs}
        if kept == found:
            return sorted(found)
        found = kept


def _keeps(shape: Shape, moved: tuple[int, ...]) -> bool:
    return len(set(moved)) == shape.cells and all(shape.rules[i] == shape.rules[j] for i, j in enumerate(moved))


def _seen_next(moved: tuple[int, ...], wires: list[tuple[int, int]], size: int) -> tuple[int, ...] | None:
    images: dict[int, int] = {}
    for i, (cell, pin) in enumerate(wires):
        image, image_pin = wires[moved[i // size] * size + i % size]
        if pin != image_pin or images.setdefault(cell, image) != image:
            return None
    return tuple(images[cell] for cell in range(len(moved)))
