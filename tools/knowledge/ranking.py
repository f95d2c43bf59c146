"""Finding the passages that answer a question.

BM25 picks the candidates, but its scores cannot say that nothing is relevant. So each candidate is then measured by
how much of the question it holds, with rare words counting for more."""

import json
import math
from collections import Counter
from dataclasses import dataclass

from buddy.store.database import Run

from .terms import Unit, units

_FLOOR = 0.4
_SHARE_OF_BEST = 0.6
_TITLE_BONUS = 1.3
_SMALL_LIBRARY = 100
_CANDIDATES = 100
_MOST_SCORED = 8000
_PER_DOCUMENT = 3


@dataclass(frozen=True)
class Hit:
    path: str
    stamp: str
    modified: float
    title: str
    text: str


def search(run: Run, question: str) -> list[Hit]:
    """Return the relevant passages, best first. Blocks."""
    wanted = units(question)
    terms = dict.fromkeys(term for unit in wanted for term in unit.terms)
    counted = {term: run("SELECT count(*) FROM words(?)", term)[0][0] for term in terms}
    if not (counts := {term: count for term, count in counted.items() if count}):
        return []
    ids = _candidates(run, counts)
    [(total,)] = run("SELECT count(*) FROM passages")
    weights = [_weight(unit, counts, total) for unit in wanted]
    anywhere = {term: _holding(run, term, ids) for term in counts}
    in_title = {term: _holding(run, f"title: {term}", ids) for term in counts}

    def share(passage: int) -> float:
        held = 0.0
        for unit, weight in zip(wanted, weights, strict=True):
            if any(passage in in_title.get(term, ()) for term in unit.terms):
                held += weight * _TITLE_BONUS
            elif any(passage in anywhere.get(term, ()) for term in unit.terms):
                held += weight
        return held / sum(weights)

    shares = {passage: share(passage) for passage in ids}
    floor = max(_FLOOR, _SHARE_OF_BEST * max(shares.values(), default=0))
    return _hits(run, sorted((one for one in ids if shares[one] >= floor), key=lambda one: -shares[one]))


def _candidates(run: Run, counts: dict[str, int]) -> list[int]:
    """Return the passages that are worth scoring.

    Scoring costs time for each match, so the commonest terms do not bring in passages of their own."""
    rare: list[str] = []
    for term in sorted(counts, key=counts.__getitem__):
        if not rare or sum(counts[one] for one in (*rare, term)) <= _MOST_SCORED:
            rare.append(term)
    best = f"SELECT rowid FROM words(?) ORDER BY bm25(words, 3, 1) LIMIT {_CANDIDATES}"
    rows = run(best, " OR ".join(rare))
    if len(rare) < len(counts):  # among many that have the rare terms, those that have every term must not be lost
        rows = run(f"SELECT rowid FROM words(?) LIMIT {_CANDIDATES}", " AND ".join(counts)) + rows
    return list(dict.fromkeys(passage for (passage,) in rows))


def _weight(unit: Unit, counts: dict[str, int], total: int) -> float:
    """Return a term's weight.

    A word that no document has may be the subject, or just a way of speaking. So it counts as only fairly rare,
    and for less still in a small library, which lacks most words."""
    if count := max(counts.get(term, 0) for term in unit.terms):
        return unit.size * math.log(2 + total / count)
    size = min(total, _SMALL_LIBRARY)
    return unit.size * math.log(2 + size) * (1 + size / _SMALL_LIBRARY) / 2


def _holding(run: Run, term: str, ids: list[int]) -> set[int]:
    # The + makes it one pass over the term's list, rather than a look-up for each id.
    sql = "SELECT rowid FROM words(?) WHERE +rowid IN (SELECT value FROM json_each(?))"
    return {passage for (passage,) in run(sql, term, json.dumps(ids))}


def _hits(run: Run, ids: list[int]) -> list[Hit]:
    rows = run(
        "SELECT documents.path, stamp, modified, title, text FROM json_each(?) AS wanted"
        " JOIN passages ON passages.id = wanted.value JOIN documents ON documents.path = passages.path"
        " ORDER BY wanted.key",
        json.dumps(ids),
    )
    seen: Counter[str] = Counter()
    first: list[Hit] = []
    more: list[Hit] = []
    for hit in (Hit(*row) for row in rows):  # one long document must not crowd out the others
        seen[hit.path] += 1
        (first if seen[hit.path] <= _PER_DOCUMENT else more).append(hit)
    return first + more
