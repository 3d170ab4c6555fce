"""The benchmark tasks: Widetrail's command, and the words that each peer's command gets."""

from collections.abc import Callable
from dataclasses import dataclass, field

PEERS = "ocp", "claasp", "kim", "kim-gift", "highs"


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
    search_only: bool = False
    """`command` is for `search_time.py`, and both sides are timed without their start-up."""


def against_kim(cipher, kind, rounds):
    words = f"{cipher} {kind} {rounds}"
    peers = {"kim": words} | ({"kim-gift": f"{kind} {rounds}"} if cipher == "gift-64" else {})
    name = f"search: {cipher} {kind}, {rounds} rounds"
    return [
        Task(name, words, peers, search_only=True),
        Task(f"{name}, as an Spn", f"{words} spn", search_only=True, repeats=1),
    ]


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
    Task("trail: PRESENT, 12 rounds", "trail present-80 --rounds 12", {"ocp": "trail present-80 12"}),
    Task("trail: GIFT-64, 9 rounds", "trail gift-64 --rounds 9", {"ocp": "trail gift-64 9"}),
    Task("trail: PRINCE, 4 rounds", "trail prince --rounds 4", {"claasp": "trail prince 4"}),
    Task("trail: Speck32, 8 rounds", "trail speck-32-64 --rounds 8", {"ocp": "trail speck-32-64 8"}),
    Task("SKINNY TK3 bound, 12 rounds", "bounds skinny-64-192 --rounds 12 --related-key", {"highs": "skinny-tk3 12"}),
    *against_kim("present-80", "differential", 31),
    *against_kim("present-80", "linear", 17),
    *against_kim("gift-64", "differential", 28),
    *against_kim("gift-64", "linear", 28),
    *against_kim("rectangle-80", "differential", 25),
    *against_kim("skinny-64-64", "differential", 6),
    *against_kim("skinny-64-64", "differential", 7),
    *against_kim("midori-64", "differential", 4),
    Task("reproduce", "reproduce", value=lambda answer: len(answer["claims"]), repeats=1),
]
