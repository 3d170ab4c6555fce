import json
import subprocess
import sys
from pathlib import Path

import pytest

from analysis.cli.app import run
from primitives import Prince, PrinceV2

ZERO = "0" * 16
TOY = """
from primitives import Spn
toy = Spn(block_size=16, sbox="c56b90ad3ef84712", linear=[4 * i % 15 for i in range(15)] + [15], rounds=8)
"""


@pytest.fixture
def answer(capsys):
    def ask(*arguments, status=0):
        assert run([*arguments, "--json"]) == status
        return json.loads(capsys.readouterr().out)

    return ask


def test_the_installed_command_is_light():
    command = [sys.executable, "-X", "importtime", str(Path(sys.executable).with_name("widetrail"))]
    done = subprocess.run([*command, "encrypt", "PRINCE", "--key", ZERO * 2, ZERO], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "818665aa0d02dfda\n")
    assert "numpy" not in done.stderr


def test_encrypt_and_decrypt(answer):
    key = "0x0123_4567_89AB_CDEF 0123"
    assert answer("encrypt", "roadrunner-80", "--key", key, "FEDCBA98", "76543210")["ciphertext"] == "328c798a0eb25a3b"
    reduced = answer("encrypt", "present-80", "--rounds", "2", "--key", key, ZERO, "--trace")
    assert reduced["trace"][-1]["value"] == reduced["ciphertext"]
    assert answer("decrypt", "present-80", "--rounds", "2", "--key", key, reduced["ciphertext"])["plaintext"] == ZERO


def test_sbox_from_a_table_a_file_or_a_cipher(answer, tmp_path):
    (tmp_path / "s.csv").write_bytes(b"\xef\xbb\xbf" + ";".join(map(str, Prince.sbox.table)).encode() + b"\r\n")
    first, *others = (answer("sbox", source) for source in ("bf32ac916780e5d4", str(tmp_path / "s.csv"), "prince"))
    assert others == [first, first]
    assert (first["differential_uniformity"], first["degree"], first["ddt"][0][0], first["lat"][0][0]) == (4, 3, 16, 8)


def test_a_users_file(answer, tmp_path):
    (tmp_path / "my cipher.py").write_text(TOY)
    toy = f"{tmp_path}/my cipher.py:toy"
    results = answer("bounds", toy, "--rounds", "1-2", "--picture", str(tmp_path / "b.svg"))["results"]
    assert [(r["rounds"], r["lower"], r["upper"], r["status"]) for r in results] == [
        (n, n, n, "proved") for n in (1, 2)
    ]
    assert "<svg" in (tmp_path / "b.svg").read_text()
    found = answer("impossible", toy, "--rounds", "1", "--input", "0001", "--output", "0002")
    assert (found["pairs"], found["undecided"]) == ([["0001", "0002"]], [])
    assert answer("graph", toy, "--layers", "2")["edges"] == 15 * 15 + 1
    assert answer("truncated", toy, "--rounds", "2")["max_active"] == 2
    (best,) = answer("trail", toy, "--rounds", "3")["results"]
    assert (best["lower"], best["upper"], best["status"]) == (8, 8, "proved")
    ends = "--rounds", "3", "--input", best["input"], "--output", best["output"]
    assert answer("differential", toy, *ends)["log2"] >= -8
    assert len(answer("trail", toy, *ends, "--max-weight", "8")["trails"]) >= 1
    none = answer("hull", toy, "--rounds", "1", "--input", "0001", "--output", "0002")
    assert (none["log2"], none["status"]) == (None, "proved")
    assert answer("layer", toy)["differential_branch"] == [2, 2]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (f"encrypt prince --key {ZERO * 2} 000000000000000g", "block is not hex"),
        (f"encrypt prince --key {ZERO} {ZERO}", "key must have 32 hex digits"),
        (f"encrypt prince {ZERO}", "--key"),
        (f"encrypt prince --key {ZERO * 2} --tweak 00 {ZERO}", "takes no tweak"),
        (f"impossible prince --rounds 4 --input {ZERO} --output {ZERO[1:]}1", "input difference is zero"),
        ("bounds skinny --rounds 4", "unknown cipher 'skinny': did you mean"),
        ("bounds prince --rounds 13", "too many rounds"),
        ("bounds prince --rounds 6+2+1", "too many rounds"),
        ("bounds prince --rounds 2+1+2", "counts as 2"),
        ("bounds prince --rounds 5-3", "backwards"),
        ("bounds prince --time-limit 0", "positive"),
        ("bounds prince --engine magic", "--engine"),
        ("bounds prince --picture out.doc", "must end in"),
        ("bounds prince --export nowhere/m.lp", "no such folder"),
        ("bounds missing.py:toy", "no such file"),
        ("bounds", "CIPHER"),
        ("bounds speck-32-64", "no S-boxes"),
        ("bounds ascon --related-key", "no key"),
        ("bounds prince --related-key --linear", "not to masks"),
        (f"bounds prince --key-difference {ZERO * 2}", "key difference is zero"),
        ("bounds prince --key-mask tweak", "no separate tweak"),
        ("trail prince --rounds 2 --pattern 1", "each of 2 layers"),
        ("trail prince --rounds 2 --max-weight -1", "non-negative"),
        ("trail prince --rounds 2 --certificate .", "new or empty folder"),
        (f"differential prince --rounds 2 --input {ZERO} --output 0x1", "is zero"),
        ("differential prince --rounds 2 --related-key", "one key difference"),
        ("hull prince --rounds 2 --effort 0", "effort"),
        ("sbox 1,2,3", "not 3"),
        ("sbox missing.txt", "no such file"),
        ("layer prince", "m_prime, shift_rows"),
        ("reproduce lucifer", "unknown paper"),
        ("reproduce roadrunner --table 99", "no table 99"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(arguments, cause, capsys):
    assert run(arguments.split()) == 2
    out, error = capsys.readouterr()
    assert (out, error.count("\n")) == ("", 1)
    assert cause in error


def test_a_fault_in_a_users_file_names_its_line(tmp_path, capsys):
    (tmp_path / "c.py").write_text(TOY.replace("rounds=8", "rounds=eight"))
    assert run(["bounds", f"{tmp_path}/c.py:toy"]) == 2
    assert "c.py, line 3: NameError" in capsys.readouterr().err


def test_a_changed_constant_fails_reproduce(answer, monkeypatch):
    assert {claim["verdict"] for claim in answer("reproduce", "princev2", "--table", "2")["claims"]} == {"matches"}
    monkeypatch.setattr(PrinceV2, "beta", PrinceV2.beta ^ 1)
    claims = answer("reproduce", "princev2", "--table", "2", status=1)["claims"]
    assert [claim["item"] for claim in claims if claim["verdict"] == "differs"] == ["RC7", "RC9", "RC11", "beta"]
