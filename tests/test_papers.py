from fnmatch import fnmatchcase

import pytest

from analysis import reproduce
from analysis.papers.claims import published
from analysis.papers.reproduce import PAPERS


@pytest.mark.parametrize(
    ("paper", "table"), [(paper, table) for paper in PAPERS for table in ("vectors", *published(paper)["tables"])]
)
def test_every_printed_value_is_recomputed_and_comes_out_as_pinned(paper, table):
    found = reproduce(paper, table, full=table == "9")
    assert [claim for claim in found.claims if not claim.expected] == []
    assert all(claim.evidence for claim in found.claims if claim.verdict == "differs")
    for item in PAPERS[paper].items(table):
        assert any(fnmatchcase(claim.item, item) for claim in found.claims), item
    assert all(claim.item in found.to_text() for claim in found.claims)
