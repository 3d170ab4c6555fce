"""Time Widetrail and its peers on the same tasks, one after another, and print a Markdown table.

    python benchmarks/run.py --ocp COMMAND --claasp COMMAND --kim COMMAND ... [--only WORD]

A peer's command gets the task's words as arguments. Its last line of output is a JSON object with the `value`
found and the `seconds` of its search. A peer without a command is left out.
"""

import argparse
import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from tasks import PEERS, TASKS

from analysis.results.tables import markdown


class Run(NamedTuple):
    answer: dict | None
    """None if the run was stopped."""
    seconds: float
    megabytes: int


def run(command, limit):
    with tempfile.TemporaryFile("w+") as out:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=out, start_new_session=True)
        signal.signal(signal.SIGALRM, lambda *_: os.killpg(process.pid, signal.SIGKILL))
        signal.alarm(limit)
        _, status, usage = os.wait4(process.pid, 0)
        signal.alarm(0)
        seconds = time.perf_counter() - started
        if status and seconds < limit:
            sys.exit(f"failed: {shlex.join(command)}")
        out.seek(0)
        return Run(None if status else json.loads(out.read().splitlines()[-1]), seconds, usage.ru_maxrss >> 10)


def measure(task, options):
    if task.search_only:
        command = [sys.executable, str(Path(__file__).with_name("search_time.py")), *task.command.split()]
    else:
        command = [str(Path(sys.executable).with_name("widetrail")), *task.command.split(), "--json"]

    def seconds(one):
        return one.answer["seconds"] if task.search_only and one.answer else one.seconds

    ours = sorted((run(command, 600) for _ in range(task.repeats)), key=seconds)[task.repeats // 2]
    value = task.value(ours.answer)
    row = {"task": task.name, "value": value, "seconds": seconds(ours), "MB": ours.megabytes}
    rows = []
    for peer, words in task.peers.items():
        if prefix := getattr(options, peer.replace("-", "_")):
            theirs = run([*shlex.split(prefix), *words.split()], options.limit)
            taken, over = seconds(theirs), "" if theirs.answer else "over "
            if theirs.answer and task.peer_queries:
                taken = theirs.answer["seconds"] * ours.answer["asked"] / task.peer_queries
            elif theirs.answer and abs(theirs.answer["value"] - value) > 0.01:
                sys.exit(f"{task.name}: {peer} found {theirs.answer['value']}, not {value}")
            rows.append(
                {
                    **row,
                    "peer": peer,
                    "its seconds": f"{over}{taken:.2f}",
                    "ratio": f"{over}{taken / seconds(ours):.1f}x",
                }
            )
    print(*rows or [row], sep="\n", file=sys.stderr)
    return rows or [row]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for peer in PEERS:
        parser.add_argument(f"--{peer}", metavar="COMMAND")
    parser.add_argument("--only", default="", metavar="WORD", help="only tasks with this in their name")
    parser.add_argument("--limit", type=int, default=60, metavar="SECONDS", help="stop a peer after this long")
    options = parser.parse_args()
    print(markdown([row for task in TASKS if options.only in task.name for row in measure(task, options)]))


if __name__ == "__main__":
    main()
