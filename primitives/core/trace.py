"""The value after each layer of an encryption, for checking a definition against its specification."""

import inspect
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from primitives.core.linear import LinearMap
from primitives.core.program import Kind, Program
from primitives.core.sbox import Sbox, SboxLayer
from primitives.core.word import Word


class Line(NamedTuple):
    stage: str
    layer: str
    value: Word


class Trace(tuple[Line, ...]):
    def __repr__(self) -> str:
        stage, layer = max(len(line.stage) for line in self), max(len(line.layer) for line in self)
        return "\n".join(f"{line.stage:{stage}}  {line.layer:{layer}}  {line.value}" for line in self)


def part_names(cipher: object) -> dict[object, str]:
    """The cipher's S-boxes and linear layers, and their inverses, by the names of their attributes."""
    names: dict[object, str] = {}
    for name in dir(cipher):
        part = inspect.getattr_static(cipher, name)
        if isinstance(part, Sbox | LinearMap):
            names[part] = name
            if part.bijective:
                names.setdefault(part.inverse, f"inverse {name}")
    return names


def layers(
    program: Program, state: Word, key: Word, stage: str, names: Mapping[object, str]
) -> Iterator[tuple[str, Word]]:
    """Each declared layer, each key or constant addition, and the result of each helper function.

    `stage` is the traced method's own name, and `names` gives the cipher's names for its parts.
    """
    depends: list[set[str]] = [{"state"}, {"key"}]
    for node in program.nodes[2:]:
        depends.append(set().union(*(depends[i] for i in node.operands)))
    on_path = [i for i in range(2, len(depends)) if "state" in depends[i]]
    last_of_call = {program.callers[i]: i for i in on_path}
    labels = {}
    for i in on_path:
        node = program.nodes[i]
        added = [depends[j] for j in node.operands if "state" not in depends[j]]
        if node.kind is Kind.XOR and added:
            labels[i] = "add key" if added[0] else "add constant"
        elif node.kind not in (Kind.WIRES, Kind.CONCAT, Kind.XOR):
            part = node.layer.sbox if isinstance(node.layer, SboxLayer) else node.layer
            labels[i] = names.get(part, node.kind.value)
        elif i == program.result or (last_of_call[program.callers[i]] == i and _is_helper(program, i, stage)):
            labels[i] = "result"
    shown = Counter(program.callers[i] for i in labels)
    values = program.values(state, key)
    for i, label in labels.items():
        whole_call = label == "result" or (shown[program.callers[i]] == 1 and label not in names.values())
        yield program.callers[i][1] if whole_call and _is_helper(program, i, stage) else label, values[i]


def _is_helper(program: Program, node: int, stage: str) -> bool:
    name = program.callers[node][1]
    return name != stage and name.isidentifier() and program.callers[node] != program.callers[0]
