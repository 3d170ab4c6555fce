"""What is known of each state, in one table that all threads share.

A row is: the state's two words; the effort spent and a tag; twice the cost, plus 1 if that is exact and not
just a lower bound. A thread holds a row by swapping -1 into its third word, and passes over one that is held.
"""

from analysis.runtime.compiled import compiled, swap
from analysis.trails.cost import NEVER
from analysis.trails.engines.matsui.tables import Integers

_TAG_BITS = 24
_TAG = (1 << _TAG_BITS) - 1


@compiled
def _slot(table: Integers, low: int, high: int, tag: int) -> int:
    mixed = (low ^ low >> 29) * 0x2545F4914F6CDD1D + (high ^ high >> 31) * 0x5851F42D4C957F2D + tag * 0x14057B7EF767814F
    return ((mixed ^ mixed >> 32) * 0x2545F4914F6CDD1D >> 32) & len(table) - 1


@compiled
def recall(table: Integers, low: int, high: int, tag: int, floor: int) -> tuple[int, int]:
    """A lower bound for a state, and the effort that it took; NEVER if the bound is exact."""
    slot, bound, effort = _slot(table, low, high, tag), floor, 0
    if table[slot, 0] == low:  # most look-ups miss, and need not hold the row
        mark = swap(table, 4 * slot + 2, -1)
        if mark >= 0:
            if table[slot, 0] == low and table[slot, 1] == high and mark & _TAG == tag:
                bound, effort = max(floor, table[slot, 3] >> 1), NEVER if table[slot, 3] & 1 else mark >> _TAG_BITS
            swap(table, 4 * slot + 2, mark)
    return bound, effort


@compiled
def remember(table: Integers, low: int, high: int, tag: int, cost: int, exact: bool, effort: int) -> None:
    """An entry gives way to one that took more effort, and halves its claim each time that it stays."""
    slot = _slot(table, low, high, tag)
    mark = swap(table, 4 * slot + 2, -1)
    if mark >= 0:
        if (table[slot, 0] == low and table[slot, 1] == high and mark & _TAG == tag) or effort >= mark >> _TAG_BITS:
            table[slot, 0], table[slot, 1], table[slot, 3] = low, high, cost << 1 | exact
            mark = min(effort, 1 << 38) << _TAG_BITS | tag
        else:
            mark -= mark >> _TAG_BITS + 1 << _TAG_BITS
        swap(table, 4 * slot + 2, mark)
