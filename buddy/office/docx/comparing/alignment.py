"""Lining up two sequences in about linear time. difflib alone takes quadratic time or worse on a long document."""

import difflib
import itertools
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence

Pair = tuple[int, int]
Step = tuple[int | None, int | None]
"""An index in the old sequence and one in the new. What is in only one of them has None for the other."""

_SMALL = 20_000
_DEEPEST = 12
_ALIKE = 0.35
_RARE, _NEAR = 3, 4


def equal_pairs(old: Sequence[Hashable], new: Sequence[Hashable], depth: int = 0) -> list[Pair]:
    """Return the rising pairs of indexes of equal items. Long sequences are cut at what occurs once in each."""
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    before, after = old[head : len(old) - tail], new[head : len(new) - tail]
    if len(before) * len(after) <= _SMALL:
        blocks = difflib.SequenceMatcher(None, before, after, False).get_matching_blocks()
        middle = [(i + step, j + step) for i, j, size in blocks for step in range(size)]
    else:
        middle = list(_around_anchors(before, after, depth))
    ends = zip(range(len(old) - tail, len(old)), itertools.count(len(new) - tail))
    return [*((n, n) for n in range(head)), *((i + head, j + head) for i, j in middle), *ends]


def _shared(old: Sequence[Hashable], new: Sequence[Hashable]) -> int:
    return sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False)))


def _around_anchors(old: Sequence[Hashable], new: Sequence[Hashable], depth: int) -> Iterator[Pair]:
    anchors = (_anchors(old, new, 4) or _anchors(old, new, 1)) if depth < _DEEPEST else []
    cuts = [(i, j, 1) for i, j in anchors] or [(len(old) // 2, len(new) // 2, 0)]
    left, right = 0, 0
    for i, j, size in (*cuts, (len(old), len(new), 0)):
        if left < i and right < j:
            yield from ((left + a, right + b) for a, b in equal_pairs(old[left:i], new[right:j], depth + 1))
        yield from [(i, j)] * size
        left, right = i + size, j + size


def _anchors(old: Sequence[Hashable], new: Sequence[Hashable], width: int) -> list[Pair]:
    def unique(items: Sequence[Hashable]) -> dict[Hashable, int]:
        runs = list(zip(*(items[step:] for step in range(width)), strict=False))
        counts = Counter(runs)
        return {run: number for number, run in enumerate(runs) if counts[run] == 1}

    theirs = unique(new)
    return heaviest_chain({(i, theirs[run]): 1.0 for run, i in unique(old).items() if run in theirs})


def heaviest_chain(weights: dict[Pair, float]) -> list[Pair]:
    """Return the pairs of the greatest total weight that rise on both sides, by way of a Fenwick tree."""
    size = 1 + max((j for _, j in weights), default=0)
    tree: list[tuple[float, Pair | None]] = [(0, None)] * (size + 1)
    previous: dict[Pair, Pair | None] = {}

    def best_below(j: int) -> tuple[float, Pair | None]:
        best = tree[0]
        while j:
            best, j = tree[j] if tree[j][0] > best[0] else best, j & (j - 1)
        return best

    for pair in sorted(weights, key=lambda pair: (pair[0], -pair[1])):
        total, previous[pair] = best_below(pair[1])
        total, node = total + weights[pair], pair[1] + 1
        while node <= size:
            tree[node], node = (total, pair) if total > tree[node][0] else tree[node], node + (node & -node)
    chain, last = [], best_below(size)[1]
    while last:
        chain.append(last)
        last = previous[last]
    return chain[::-1]


def similar_pairs(old: Sequence[set[Hashable]], new: Sequence[set[Hashable]]) -> list[Pair]:
    """Return the rising pairs of items that share many features.

    An item is tried against those near its own place, and those with which it shares the most rare features."""
    holders = defaultdict(list)
    for j, features in enumerate(new):
        for feature in features:
            holders[feature].append(j)
    weights = {}
    for i, features in enumerate(old):
        votes = Counter(j for feature in features if len(holders[feature]) <= _RARE for j in holders[feature])
        middle = i * len(new) // len(old)
        for j in {*range(max(middle - _NEAR, 0), min(middle + _NEAR + 1, len(new))), *dict(votes.most_common(3))}:
            if (score := 2 * len(features & new[j]) / (len(features) + len(new[j]) or 1)) >= _ALIKE:
                weights[i, j] = score
    return heaviest_chain(weights)


def gaps(pairs: list[Pair], old: int, new: int) -> Iterator[tuple[range, range]]:
    """Yield the indexes on either side before each pair, and after the last. `old` and `new` are the lengths."""
    for (left, right), (i, j) in itertools.pairwise([(-1, -1), *pairs, (old, new)]):
        yield range(left + 1, i), range(right + 1, j)


def steps(pairs: list[Pair], old: int, new: int) -> Iterator[Step]:
    """Yield every index of both sequences in order, with deletions before insertions."""
    for number, (gone, added) in enumerate(gaps(pairs, old, new)):
        yield from ((i, None) for i in gone)
        yield from ((None, j) for j in added)
        yield from pairs[number : number + 1]
