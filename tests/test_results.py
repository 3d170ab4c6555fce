import csv
import io
import json

import pytest

from analysis import (
    activity_graph,
    all_trails,
    best_trail,
    bounds,
    differential,
    impossible,
    linear_properties,
    sbox_properties,
    truncated_trails,
)
from analysis.results import tables
from primitives import Present

NAME = "=<b>&_%$1+1$"
CIPHER = Present(name=NAME)
RESULTS = {
    "sbox": lambda: sbox_properties(Present.sbox),
    "layer": lambda: linear_properties(Present.p_layer),
    "bound": lambda: bounds(CIPHER, 2),
    "bounds": lambda: bounds(CIPHER, "1-3", model="cells"),
    "bounded": lambda: bounds(CIPHER, "30-31", engine="milp", time_limit=0.001),
    "trail": lambda: best_trail(CIPHER, 2, related_key=True),
    "no trail": lambda: best_trail(CIPHER, 1, 1, 1 << 63),
    "trails": lambda: all_trails(CIPHER, 2, 4).take(5),
    "differential": lambda: differential(CIPHER, 2, 7, "?" * 16),
    "truncated": lambda: truncated_trails(CIPHER, 1),
    "sweep": lambda: impossible(CIPHER, 1, unit="truncated"),
    "impossible": lambda: impossible(CIPHER, 1, 1, 1 << 63),
    "possible": lambda: impossible(CIPHER, 1, 1, "?" * 16, right_pair=True),
}


@pytest.mark.parametrize("name", RESULTS)
def test_every_result_prints_exports_and_draws(name):
    result = RESULTS[name]()
    assert "\n" not in repr(result)
    assert result.to_text().startswith(str(result))
    assert json.loads(result.to_json()).keys() == result.to_dict().keys()
    assert len(list(csv.reader(io.StringIO(result.to_csv())))) == len(result.rows()) + 1
    assert result.to_markdown().count("\n") == result.to_latex().count(r"\\") == len(result.rows()) + 1
    page = result._repr_html_()
    assert "<b>" not in page
    assert ("<img" in page) == (name not in ("layer", "sweep", "no trail", "trails"))


def test_the_activity_graph_draws():
    assert "<img" in activity_graph("roadrunner-80")._repr_html_()


def test_text_stays_text():
    rows = [{"name": NAME, "value": -1.5}]
    assert tables.to_csv(rows) == f"name,value\n'{NAME},-1.5\n"
    assert r"=\textless{}b\textgreater{}\&\_\%\$1+1\$ & -1.5" in tables.latex(rows)
    assert r"=\<b\>\&\_%\$1+1\$" in tables.markdown(rows)
