"""The fewest active S-boxes."""

from typing import Literal

from analysis.graph.spans import Cipher, Rounds, one_span, spans
from analysis.results.files import FilePath
from analysis.runtime.choices import choice
from analysis.runtime.clock import Clock
from analysis.trails.bit_link import is_sbox
from analysis.trails.cell_link import CellLink
from analysis.trails.chain import Chain
from analysis.trails.cost import number
from analysis.trails.engines import dynamic
from analysis.trails.engines.engine import Engine
from analysis.trails.link import Path, Window
from analysis.trails.optimum import Optima, Optimum
from analysis.trails.trail import Trail, TruncatedTrail
from primitives import InputError

ModelName = Literal["cells", "bits"]
EngineName = Literal["auto", "milp", "sat"]


def bounds(
    cipher: Cipher,
    rounds: Rounds = None,
    *,
    linear: bool = False,
    model: ModelName | None = None,
    engine: EngineName = "auto",
    solver: str | None = None,
    start: int | None = None,
    any_start: bool = False,
    time_limit: float | None = None,
) -> Optima:
    """The fewest active S-boxes of any differential or linear trail, for one span or a range of them.

    `model` is "cells" unless the linear layer only permutes bits. `solver` names one of PuLP's for MILP.
    """
    clock = Clock(time_limit)
    groups = [[Chain(span, linear) for span in group] for group in spans(cipher, rounds, start, any_start)]
    model = _model(Chain(groups[0][0].cipher.reduced(groups[0][0].cipher.rounds, 0), linear), model)
    windows = [{_window(chain, model): chain for chain in reversed(group)} for group in groups]
    searcher = _engine(engine, solver, [window for group in windows for window in group], clock)

    def search() -> None:
        for window in sorted((window for group in windows for window in group), key=len):
            searcher.solve(window)

    clock.run(search)
    return Optima(tuple(_optimum(searcher, group, any_start) for group in windows))


def export_milp(
    cipher: Cipher,
    rounds: int | str | None,
    path: FilePath,
    *,
    linear: bool = False,
    model: ModelName | None = None,
    start: int | None = None,
) -> None:
    """Save the program whose optimum is `bounds`, as .lp or .mps."""
    from analysis.trails.engines.milp import program

    chain = Chain(one_span(cipher, rounds, start), linear)
    model = _model(Chain(chain.cipher.reduced(chain.cipher.rounds, 0), linear), model)
    program(_window(chain, model), Clock())[0].write(path)


def _model(chain: Chain, asked: ModelName | None) -> ModelName:
    if not any(map(is_sbox, chain.rules)):
        raise InputError(f"{chain.cipher.name} has no S-boxes to count")
    if asked:
        return choice(asked, ModelName, "model")
    return "bits" if chain.only_permutes_bits or not chain.only_sboxes else "cells"


def _window(chain: Chain, model: ModelName) -> Window:
    return chain.cell_links() if model == "cells" else chain.bit_links("active")


def _engine(name: EngineName, solver: str | None, windows: list[Window], clock: Clock) -> Engine:
    if choice(name, EngineName, "engine") == "milp":
        from analysis.trails.engines.milp import MilpEngine

        return MilpEngine(clock, solver)
    if solver:
        raise InputError("a solver can be named only for the milp engine")
    if name == "auto" and all(map(dynamic.fits, windows)):
        return dynamic.DynamicEngine(clock)
    from analysis.trails.engines.sat import SatEngine

    return SatEngine(clock)


def _optimum(engine: Engine, windows: dict[Window, Chain], any_start: bool) -> Optimum:
    lower = min(engine.lower(window) for window in windows)
    found = [(best, window) for window in windows if (best := engine.best[window].found)]
    best, window = min(
        found,
        key=lambda pair: (pair[0].cost, windows[pair[1]].cipher.span.start),
        default=(None, next(iter(windows))),
    )
    chain = windows[window]
    witness = _witness(chain, window, best.path) if best else None
    upper = witness.active if witness else None
    return Optimum(chain, number(lower), upper, witness, _describe(chain, window), engine.name, any_start)


def _witness(chain: Chain, window: Window, path: Path) -> Trail | TruncatedTrail:
    cell_links = [link for link in window if isinstance(link, CellLink)]
    return TruncatedTrail.checked(chain, cell_links, path) if cell_links else Trail.checked(chain, path)


def _describe(chain: Chain, window: Window) -> str:
    if not isinstance(window[0], CellLink):
        return f"bit-exact model, {chain.assumptions}"
    relaxed = any(isinstance(link, CellLink) and not link.exact for link in window)
    return f"cell model{', large blocks relaxed to row rules and branch number' * relaxed}, {chain.assumptions}"
