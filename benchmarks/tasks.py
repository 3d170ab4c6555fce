"""The benchmark tasks: Widetrail's command, and the words that each peer's command gets."""

from collections.abc import Callable
from dataclasses import dataclass, field

PEERS = "ocp", "claasp"


def last_optimum(answer):
    result = answer["results"][-1]
    assert result["status"] == "proved"
    return result["upper"]


@dataclass
class Task:
    name: str
    command: str
    peers: dict = field(default_factory=dict)
    value: Callable = last_optimum
    repeats: int = 3
    """The median is reported."""
    peer_queries: int = 0
    """The peer answers only this sample of a sweep; its time without start-up is scaled to the whole."""


TASKS = [
    Task("SKINNY bounds, 1 to 12 rounds", "bounds skinny-64-192 --rounds 1-12", {"ocp": "skinny-bounds 12"}),
    Task("SKINNY bounds, 1 to 40 rounds", "bounds skinny-64-192 --rounds 1-40"),
    Task("RoadRunneR bounds, 1 to 12 rounds", "bounds roadrunner-128 --rounds 1-12"),
    Task(
        "SKINNY-64 impossible pairs, 11 rounds, all 57,600",
        "impossible skinny-64-64 --rounds 11 --unit cell",
        {"claasp": "impossible 200"},
        lambda answer: len(answer["pairs"]),
        peer_queries=200,
    ),
    Task("reproduce", "reproduce", value=lambda answer: len(answer["claims"]), repeats=1),
]
