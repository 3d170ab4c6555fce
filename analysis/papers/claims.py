"""A paper's claims: a function computes them, `data/` has the printed values, and this file compares the two.

To add a claim, yield `(item, value)` from a function decorated with `@paper.table(...)`, and give the
printed value under the same item in the paper's file.
"""

import tomllib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from primitives import load

AS_PRINTED = " (with"
"""An item "x (with ...)" repeats a paper's own mistake, so it must give the printed value of "x"."""

Verdict = Literal["matches", "differs", "estimated", "quoted"]
Computed = Iterable[tuple[str, Any] | tuple[str, Any, str]]
"""Item, value and, if there is any, the evidence found on the way."""


@dataclass(frozen=True)
class Claim:
    paper: str
    table: str
    item: str
    printed: Any
    computed: Any
    verdict: Verdict
    evidence: str
    expected: bool
    """False for a difference that is not the one pinned in `data/`."""


@dataclass(frozen=True)
class Table:
    paper: str
    name: str
    title: str
    model: str
    command: str
    compute: Callable[[], Computed]
    full: bool
    aside: bool


@cache
def published(name: str) -> dict[str, Any]:
    return tomllib.loads(files("widetrail_data").joinpath(f"{name}.toml").read_text(encoding="utf-8"))


@dataclass
class Paper:
    name: str
    ciphers: tuple[str, ...]
    tables: list[Table] = field(default_factory=list)

    def __post_init__(self) -> None:
        command = f"widetrail encrypt {self.ciphers[0]} --key KEY BLOCK"
        self.table("vectors", "test vectors", "the reference cipher, in both directions", command)(self._vectors)

    def table(
        self, name: str, title: str, model: str, command: str, full: bool = False, aside: bool = False
    ) -> Callable[[Callable[[], Computed]], Callable[[], Computed]]:
        """Several functions may share a table. Those marked `full` are slow, and run only on request.

        Those marked `aside` run in a second process, while the first does the rest.
        """

        def register(compute: Callable[[], Computed]) -> Callable[[], Computed]:
            self.tables.append(Table(self.name, name, title, model, command, compute, full, aside))
            return compute

        return register

    def items(self, table: str) -> list[str]:
        """What a table is about, without its values."""
        return list(self._printed(table))

    def claims(self, table: Table) -> Iterator[Claim]:
        printed = self._printed(table.name)
        for item, computed, *evidence in table.compute():
            # An item "x (by MILP)" is a second computation of "x", and "x *" in the file stands for many items.
            key = (
                item
                if item in printed
                else next(k for k in printed if item.startswith(f"{k} (") or fnmatchcase(item, k))
            )
            entry = printed[key] if isinstance(printed[key], dict) else {"printed": printed[key]}
            if "at_least" in entry:
                shown, same = (
                    f"at least {entry['at_least']}",
                    computed is not None and computed >= entry["at_least"],
                )
            elif "at_most" in entry:
                shown, same = f"at most {entry['at_most']}", computed is not None and computed <= entry["at_most"]
            else:
                shown, same = entry["printed"], computed == entry["printed"]
            expected = computed == entry["corrected"] if "corrected" in entry and AS_PRINTED not in item else same
            reason = " ".join([*evidence, entry.get("evidence", "")]).strip()
            if not expected:
                reason = f"UNEXPECTED: this should be {entry.get('corrected', shown)}. {reason}".strip()
            yield Claim(
                self.name,
                table.name,
                item,
                shown,
                computed,
                "matches" if same else "differs",
                reason,
                expected,
            )

    def _printed(self, table: str) -> dict[str, Any]:
        if table == "vectors":
            return {item: vector["ciphertext"] for item, _, vector in self._vector_items()}
        result: dict[str, Any] = published(self.name)["tables"][table]
        return result

    def _vector_items(self) -> Iterator[tuple[str, str, dict[str, str]]]:
        for name in self.ciphers:
            for i, vector in enumerate(published("vectors")[name]["vectors"], 1):
                yield f"{name}, vector {i}", name, vector

    def _vectors(self) -> Computed:
        for item, name, vector in self._vector_items():
            cipher, key, plaintext = load(name), vector["key"], vector["plaintext"]
            ciphertext = cipher.encrypt(plaintext, key)
            yield item, ciphertext if cipher.decrypt(ciphertext, key) == plaintext else "does not decrypt"
