"""The SAT engine, writing a proof of each bound that it finds or relies on."""

from collections.abc import Mapping

from analysis.results.files import FilePath
from analysis.runtime.clock import Clock
from analysis.solvers.certificate import Certificate
from analysis.solvers.model import Model
from analysis.trails.cost import NEVER, Measure, number
from analysis.trails.engines.engine import core
from analysis.trails.engines.sat import SatEngine, Search
from analysis.trails.link import Window, encode


class CertifiedEngine(SatEngine):
    """A formula may assume the bounds of the proofs before it, on parts of its span, and no others."""

    name = "SAT, with DRAT proofs"

    def __init__(self, clock: Clock, folder: FilePath, spans: Mapping[Window, str], measure: Measure) -> None:
        super().__init__(clock)
        self._certificate, self._spans, self._measure = Certificate(folder, clock), spans, measure
        self._current = ""
        self._written: dict[Window, int] = {}

    def lower(self, window: Window) -> int:
        return super().lower(window) if self.clock.remaining else self._written.get(window, 0)

    def solve(self, window: Window) -> None:
        self._current = self._spans[window]
        super().solve(window)
        if self.best[window].lower == NEVER:
            model = Model()
            encode(model, window, None)
            self._certificate.add(model, f"there is no trail in {self._current}")

    def narrow(self, window: Window, goal: Window) -> None:
        super().narrow(window, goal)
        lower = self.best[window].lower
        if lower > self._written.get(window, 0):
            side = "first" if core(goal)[: len(window)] == window else "last"
            where = (
                self._spans.get(window)
                or f"the {side} {sum(link.has_boxes for link in window)} steps of {self._current}"
            )
            bound = (
                f"fewer than {number(lower)} active S-boxes"
                if self._measure == "active"
                else f"weight below {number(lower):g}"
            )
            before, after = self.floors(window)
            search = Search(window, lower - 1, [*before[:-1], 0], [0, *after[1:]], self.clock)  # not its own bound
            if next(iter(search), None):
                raise RuntimeError("a second search contradicts the first")
            self._certificate.add(search.model, f"no trail has {bound} in {where}")
            self._written[window] = lower
