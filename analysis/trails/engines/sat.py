"""The engine that takes any cipher: SAT with a rising budget, pruned by the optima of shorter windows."""

from analysis.solvers.model import Model
from analysis.solvers.sat import Sat
from analysis.trails.cost import UNIT, number
from analysis.trails.engines.budget import Budget
from analysis.trails.engines.engine import Best, Engine, core
from analysis.trails.link import Window, encode


class SatEngine(Engine):
    name = "SAT"

    def solve(self, window: Window) -> None:
        model = Model()
        encoding, solver = encode(model, window, None), Sat(model, self.clock)
        solver.prefer(range(-model.variables, -1))
        if anything := solver.solve():
            self.best[window].offer(window, encoding.path(anything))
        for part in (*self.shorter_windows(window), window):
            self._narrow(part, self.best[part])
        self.best[core(window)].lower = self.best[window].lower

    def _narrow(self, window: Window, best: Best) -> None:
        before, after = self.floors(window)
        best.lower = max(best.lower, before[-1])
        while not best.proved:
            self.clock.progress = f"{len(window)} rounds: at least {number(best.lower):g}"
            limit = min((best.lower // UNIT + 1) * UNIT, best.found.cost if best.found else 1 << 62) - 1
            model = Model()
            encoding = encode(model, window, limit)
            budget = Budget(model, [link.terms for link in encoding.links], limit, before, after)
            solver = Sat(model, self.clock)
            while not best.proved and (solution := solver.solve()):
                limit = min(limit, best.offer(window, encoding.path(solution)) - 1)
                if not best.proved:
                    budget.refine(solution, limit)
            best.lower = limit + 1
