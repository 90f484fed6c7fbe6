"""Splits a table into ranges of its leading key column, for several readers."""

import heapq
from datetime import date
from itertools import pairwise
from typing import Any

from connections.connectors.mysql.session import Session

# More chunks than readers, so that one who finishes early takes another.
CHUNKS_PER_READER = 8


def split(session: Session, table: str, key: str, chunks: int) -> list[str]:
    """Conditions that together match every row exactly once, whatever the cuts are."""
    cuts = [session.driver.escape(cut) for cut in _cuts(session, table, key, chunks)]
    if not cuts:
        return ["TRUE"]
    inner = [f"{key} >= {low} AND {key} < {high}" for low, high in pairwise(cuts)]
    # The key is part of the primary key, so it is never NULL.
    return [f"{key} < {cuts[0]}", *inner, f"{key} >= {cuts[-1]}"]


def _cuts(session: Session, table: str, key: str, chunks: int) -> list[Any]:
    """Keep halving the range that the index says is fullest, so that gaps in the key cause no skew."""
    escape = session.driver.escape
    fullest: list[tuple[int, str]] = [(0, "TRUE")]
    cuts: list[Any] = []
    while fullest and len(cuts) < chunks - 1:
        _, condition = heapq.heappop(fullest)
        [(low, high)] = session.execute(f"SELECT MIN({key}), MAX({key}) FROM {table} WHERE {condition}")
        # An empty range gives None, and a zero date comes as text.
        if not (isinstance(low, int | date) and isinstance(high, int | date)) or low == high:
            continue
        cut = high - (high - low) // 2  # type: ignore[operator]
        cuts.append(cut)
        lower = f"{key} >= {escape(low)} AND {key} < {escape(cut)}"
        upper = f"{key} >= {escape(cut)} AND {key} <= {escape(high)}"
        for half in (lower, upper):
            rows = session.explain_rows(f"SELECT * FROM {table} WHERE {half}") or 0
            heapq.heappush(fullest, (-rows, half))
    return sorted(cuts)
