"""Refutations that an outside checker can verify: DIMACS formulas with DRAT proofs, and a list of what each says."""

import json
from collections.abc import Sequence

from analysis.results.files import FilePath, checked_path, draft
from analysis.runtime.clock import Clock
from analysis.solvers.model import Model
from analysis.solvers.sat import Sat
from primitives import InputError


class Certificate:
    """A folder that grows by one proof at a time, so what it lists is whole even if the search is stopped."""

    def __init__(self, folder: FilePath, clock: Clock) -> None:
        self._folder, self._clock = checked_path(folder), clock
        if self._folder.exists() and (not self._folder.is_dir() or any(self._folder.iterdir())):
            raise InputError(f"a certificate needs a new or empty folder, but {folder} is in use")
        self._folder.mkdir(exist_ok=True)
        self._proofs: list[dict[str, str]] = []

    def add(self, model: Model, claim: str, assumptions: Sequence[int] = ()) -> None:
        """Refute the model afresh, with a proof."""
        self._clock.progress = "writing a proof"
        model = model.copy()
        for literal in assumptions:
            model.clause(literal)
        solver = Sat(model, self._clock, proof=True)
        if solver.solve():
            raise RuntimeError(f"the solver contradicts the search, which found that {claim}")
        name, header = f"{len(self._proofs) + 1:03}", f"p cnf {model.variables} {len(model.clauses)}"
        self._write(
            f"{name}.cnf", [f"c {json.dumps(claim)}", header, *(" ".join(map(str, [*c, 0])) for c in model.clauses)]
        )
        self._write(f"{name}.drat", solver.proof())
        self._proofs.append({"claim": claim, "formula": f"{name}.cnf", "proof": f"{name}.drat"})
        self._write("claims.json", [json.dumps({"proofs": self._proofs}, indent=2)])

    def _write(self, name: str, lines: list[str]) -> None:
        with draft(self._folder / name) as file:
            file.write_text("\n".join(lines) + "\n", encoding="ascii")
