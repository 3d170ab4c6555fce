"""Impossible differentials and zero-correlation hulls, by Sasaki and Todo's method: fix both ends and solve."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from analysis.distinguishers.contradiction import Contradiction, locate
from analysis.distinguishers.sweep import Group, Pair, Sweep
from analysis.graph.spans import Cipher, one_span
from analysis.results import tables
from analysis.results.result import Result, Status
from analysis.runtime.choices import choice
from analysis.runtime.clock import Clock
from analysis.solvers.model import Model
from analysis.solvers.sat import Sat
from analysis.trails.chain import Chain
from analysis.trails.ends import End
from analysis.trails.oracle import Oracle, Solver
from analysis.trails.right_pairs import RightPair, find_right_pair
from analysis.trails.trail import Trail
from primitives import InputError
from primitives.core import gf2
from primitives.core.parsing import Value

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Unit = Literal["bit", "cell", "truncated"]
EngineName = Literal["auto", "milp", "sat"]

MAX_PAIRS = 1 << 20


@dataclass(frozen=True, repr=False)
class Impossibility(Result):
    """Pairs are (input, output). Those that are neither in `pairs` nor `undecided` have a trail."""

    chain: Chain
    model: str
    engine: str
    asked: int
    pairs: tuple[tuple[str, str], ...]
    """Proved impossible."""
    undecided: tuple[tuple[str, str], ...]
    truncated: tuple[tuple[str, str], ...] = ()
    """`pairs`, merged: `*` is any non-zero value of a cell."""
    contradiction: Contradiction | None = None
    trail: Trail | None = None
    right_pair: RightPair | None = None
    right_pair_exists: bool | None = None
    """None if that was not asked, or not decided in time."""

    @property
    def status(self) -> Status:
        return "bounded" if self.undecided else "proved"

    def __repr__(self) -> str:
        linear = self.chain.linear
        if self.asked > 1:
            kind = "zero-correlation hulls" if linear else "impossible differentials"
            merged = f", merging into {len(self.truncated)}" * (len(self.truncated) < len(self.pairs))
            rest = f"{len(self.undecided)} undecided" if self.undecided else "the others have trails"
            found = f"{len(self.pairs)} of {self.asked} pairs proved{merged}"
            return f"{kind}, {self.chain.cipher}: {found}; {rest} ({self.model})"
        if self.trail:
            ends, verdict = (
                (self.trail.hex(self.trail.input), self.trail.hex(self.trail.output)),
                "has a trail",
            )
        else:
            ends = (self.pairs + self.undecided)[0]
            verdict = "undecided" if self.undecided else "proved zero-correlation" if linear else "proved impossible"
        return f"{ends[0]} -> {ends[1]}, {self.chain.cipher}: {verdict} ({self.model})"

    def rows(self) -> tables.Rows:
        if detail := self.contradiction or self.trail:
            return detail.rows()
        return [{"input": first, "output": last} for first, last in self.truncated]

    def to_text(self) -> str:
        notes = [repr(self.contradiction)] if self.contradiction else []
        if self.right_pair:
            notes.append(tables.plain([{key: value for key, value in asdict(self.right_pair).items() if value}]))
        elif self.right_pair_exists is False:
            notes.append("No key admits a pair with these differences (proved on real values).")
        return "\n\n".join([super().to_text(), *notes])

    def to_dict(self) -> dict[str, Any]:
        return {
            "cipher": self.chain.cipher.name,
            "span": self.chain.cipher.span_name,
            "kind": "linear" if self.chain.linear else "differential",
            **{
                name: getattr(self, name)
                for name in ("model", "engine", "status", "asked", "pairs", "undecided", "truncated")
            },
            "contradiction": self.contradiction and self.contradiction.to_dict(),
            "trail": self.trail and self.trail.to_dict(),
            "right_pair": self.right_pair and asdict(self.right_pair),
            "right_pair_exists": self.right_pair_exists,
        }

    def draw(self) -> Figure | None:
        detail = self.contradiction or self.trail
        return detail.draw() if detail else None


def impossible(
    cipher: Cipher,
    rounds: int | str | None = None,
    input: Value | None = None,
    output: Value | None = None,
    *,
    linear: bool = False,
    unit: Unit = "bit",
    engine: EngineName = "auto",
    solver: str | None = None,
    markov: bool = False,
    right_pair: bool = False,
    start: int | None = None,
    time_limit: float | None = None,
) -> Impossibility:
    """Decide one pair of differences (or masks), or sweep over the ends that are left out.

    A sweep tries each `unit`: every bit, every value of every cell, or every cell as a whole. One impossible
    pair comes with its contradiction, and a possible one with a trail and, if asked, a real key and input.
    """
    clock = Clock(time_limit)
    chain = Chain(one_span(cipher, rounds, start), linear)
    what = "mask" if linear else "difference"
    inputs, outputs = (
        _groups(chain, input, unit, f"input {what}"),
        _groups(chain, output, unit, f"output {what}"),
    )
    asked = math.prod(sum(len(ends) for _, ends in groups) for groups in (inputs, outputs))
    if asked > MAX_PAIRS:
        raise InputError(
            f"that sweep has {asked} pairs, over the limit of {MAX_PAIRS}; use unit truncated, or fix one end"
        )
    if right_pair and (linear or asked > 1):
        raise InputError("a right pair needs an input difference and an output difference")
    name, backend = _backend(engine, solver, asked > 1, clock)
    sweep = Sweep(chain, inputs, outputs, markov)
    details: dict[str, Any] = {}

    def search() -> None:
        oracle = Oracle(chain, markov, backend)
        if asked > 1:
            sweep.run(oracle, clock)
            return
        pair = next(sweep.pairs())
        if solution := oracle.solve(*pair):
            details["trail"] = Trail.checked(chain, oracle.encoding.path(solution))
        sweep.possible[pair] = bool(solution)
        if not solution:
            sweep.truncated.append(pair)
            details["contradiction"] = locate(chain, *pair, markov, clock)
        elif right_pair:
            found = find_right_pair(oracle, *pair, clock)
            details.update(zip(("trail", "right_pair"), found or (), strict=False), right_pair_exists=bool(found))

    clock.run(search)
    names = {
        end: end.text(chain.cells) for groups in (inputs, outputs) for wide, ends in groups for end in (wide, *ends)
    }

    def texts(pairs: list[Pair]) -> tuple[tuple[str, str], ...]:
        return tuple((names[first], names[last]) for first, last in pairs)

    verdicts = [(pair, sweep.possible.get(pair)) for pair in sweep.pairs()]
    proved, undecided = (texts([pair for pair, verdict in verdicts if verdict is wanted]) for wanted in (False, None))
    result = Impossibility(chain, chain.model(markov or linear), name, asked, proved, undecided, texts(sweep.truncated))
    return replace(result, **details)


def _groups(chain: Chain, given: Value | None, unit: Unit, what: str) -> list[Group]:
    choice(unit, Unit, "unit")
    if given is not None:
        end = End.parse(given, chain.cells, what)
        return [(end, [end])]
    groups: list[Group] = []
    for cell in reversed(chain.cells):
        whole = End.any_in(cell, chain.width)
        values = [1 << bit for bit in reversed(cell)] if unit == "bit" else gf2.all_sums(1 << bit for bit in cell)[1:]
        groups.append((whole, [whole] if unit == "truncated" else [End(chain.width, value) for value in values]))
    return groups


def _backend(
    engine: EngineName, solver: str | None, sweep: bool, clock: Clock
) -> tuple[str, Callable[[Model], Solver]]:
    if choice(engine, EngineName, "engine") == "milp":
        from analysis.solvers.milp import Milp

        return f"MILP ({solver or 'HiGHS'})", lambda model: Milp(model, clock, solver)
    if solver:
        raise InputError("a solver can be named only for the milp engine")

    def sat(model: Model) -> Sat:
        backend = Sat(model, clock, many_calls=sweep)
        if not sweep:
            backend.prefer(range(-model.variables, -1))  # sparse trails are the likely ones
        return backend

    return "SAT", sat
