"""Certificates pass an outside checker, and damaged ones do not."""

import json

import dratify
import pytest

from analysis import best_trail, bounds, impossible


def accepted(formula, proof):
    return dratify.check_proof(dratify.parse_dimacs(formula, strict=True), proof).ok


def proofs(folder):
    listed = json.loads((folder / "claims.json").read_text())["proofs"]
    return [
        (entry["claim"], *((folder / entry[kind]).read_text() for kind in ("formula", "proof"))) for entry in listed
    ]


@pytest.mark.parametrize(
    ("search", "claim"),
    [
        (
            lambda folder: bounds("skinny-64-64", 4, certificate=folder),
            "fewer than 8 active S-boxes in 4 rounds of SKINNY",
        ),
        (lambda folder: bounds("skinny-64-64", 4, related_key=True, certificate=folder), "fewer than 2 active"),
        (lambda folder: best_trail("gift-64", 2, certificate=folder), "weight below 3.415"),
        (lambda folder: best_trail("speck-32-64", 3, linear=True, certificate=folder), "weight below 1 "),
        (lambda folder: best_trail("present-80", 1, 1, 2, certificate=folder), "there is no trail"),
        (
            lambda folder: impossible("skinny-64-64", 11, "000000000000*000", unit="truncated", certificate=folder),
            "no trail takes",
        ),
    ],
)
def test_the_checker_accepts_every_proof(tmp_path, search, claim):
    assert search(tmp_path / "proofs").status == "proved"
    found = proofs(tmp_path / "proofs")
    assert claim in found[-1][0]
    assert all(accepted(formula, proof) for _, formula, proof in found)


def test_the_checker_rejects_damage(tmp_path):
    bounds("present-80", 3, certificate=tmp_path)
    _, formula, proof = proofs(tmp_path)[-1]
    lines = proof.splitlines()
    assert accepted(formula, proof)
    assert not accepted(formula, "0\n")
    assert not accepted(formula, "\n".join([*lines[: len(lines) // 10], "0"]))
    assert not accepted(formula, "\n".join(lines[len(lines) * 9 // 10 :]))
    # Without the clauses that forbid a zero difference, the formula has a solution, and no proof can hold.
    comment, header, *clauses = formula.splitlines()
    kept = [clause for clause in clauses if len(clause.split()) <= 64]
    assert not accepted("\n".join([comment, f"p cnf {header.split()[2]} {len(kept)}", *kept]), proof)
