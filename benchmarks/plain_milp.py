"""The designers' MILP model of SKINNY's related-tweakey bound, written directly for HiGHS: a baseline for `--highs`.

python benchmarks/plain_milp.py skinny-tk3 ROUNDS
"""

import json
import sys
import time

import highspy

words, rounds = int(sys.argv[1][-1]), int(sys.argv[2])
started = time.perf_counter()
model = highspy.Highs()
model.silent()


def xor(a, b):
    c = model.addBinary()
    for x, y, z in (a, b, c), (b, c, a), (c, a, b):
        model.addConstr(x + y >= z)
    return c


state, live = ([model.addBinary() for _ in range(16)] for _ in range(2))
position, uses, sboxes = list(range(16)), [[] for _ in range(16)], []
for _ in range(rounds):
    sboxes += state
    for i in range(8):
        uses[position[i]].append(model.addBinary())
        state[i] = xor(state[i], uses[position[i]][-1])
    position = [position[i] for i in (9, 15, 8, 13, 10, 14, 12, 11, 0, 1, 2, 3, 4, 5, 6, 7)]
    a, b, c, d = ([state[4 * row + (i - row) % 4] for i in range(4)] for row in range(4))
    last = list(map(xor, a, c))
    state = [*map(xor, last, d), *a, *map(xor, b, c), *last]
for lane, cells in zip(live, uses, strict=True):
    for cell in cells:
        model.addConstr(cell <= lane)
    model.addConstr(sum(cells) >= (len(cells) - words + 1) * lane)
model.addConstr(sum(live) >= 1)
model.minimize(sum(sboxes))
print(json.dumps({"value": round(model.getObjectiveValue()), "seconds": time.perf_counter() - started}))
