"""How varied the scripts are, beside the same figures for people. It reads text alone, so it can run before speech."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import fmean, pstdev
from typing import Any

from tonewright.audit.openings import opening, words
from tonewright.audit.shortcuts import MAX_GROUPS_A_SPLIT, grade_probes
from tonewright.languages.registry import language_for

Row = Mapping[str, Any]  # with `group`, `language`, `query` and `responses`, as in a shard or in scripts.jsonl

PEOPLE = Path(__file__).with_name("people.json")  # written by benchmarks/people_variety.py
_OPENINGS_COMPARED = 100
_BEST_GRADE = 4


def measure_variety(rows: Sequence[Row]) -> list[dict[str, Any]]:
    """The figures for each language, from one row a group. `people` has the same figures, or is None if unknown."""
    people, found = json.loads(PEOPLE.read_text(encoding="utf-8")), []
    for language in sorted({row["language"] for row in rows}):
        own = [row for row in rows if row["language"] == language]
        best = [r["text"] for row in own for r in row["responses"] if r.get("grade") in (None, _BEST_GRADE)]
        counts = tally([row["query"]["text"] for row in own], list(filter(None, best)), language)
        size, theirs = min(_OPENINGS_COMPARED, counts["best_replies"]), people.get(language)
        found.append(
            {"language": language, "unit": language_for(language).unit, "openings_compared": size}
            | _figures(counts, size)
            | {"people": theirs and _figures(theirs, size)}
        )
    return found


def measure_scripts(rows: Iterable[Row]) -> dict[str, Any]:
    """`variety`, and the `shortcuts` to a grade that need no audio, for rows that are not in a dataset yet."""
    by_split: dict[str | None, dict[str, Row]] = {}
    for row in rows:
        groups = by_split.setdefault(row.get("split"), {})
        if len(groups) < MAX_GROUPS_A_SPLIT:
            groups.setdefault(row["group"], row)
    sample = [row for groups in by_split.values() for row in groups.values()]
    return {"variety": measure_variety(sample), "shortcuts": grade_probes(sample)}


def tally(queries: Sequence[str], best_replies: Sequence[str], language: str) -> dict[str, Any]:
    """Reduce lines to counts that hold none of their text. `openings` pairs a number of uses with how many have it."""
    lengths = [len(words(query)) for query in queries]
    uses = Counter(opening(reply, language) for reply in best_replies)
    asking = [bool({"?", "？"} & set(reply)) for reply in best_replies]
    return {
        "queries": len(queries),
        "best_replies": len(best_replies),
        "with_question": round(fmean(asking), 3) if asking else None,
        "query_length_mean": round(fmean(lengths), 1),
        "query_length_deviation": round(pstdev(lengths), 1),
        "openings": sorted(Counter(uses.values()).items()),
    }


def as_table(entry: Row) -> list[tuple[str, str, str]]:
    """One language's figures as text: the measure, its value here, and its value for people."""
    measures = {
        f"Distinct openings in {entry['openings_compared']} best replies": "{distinct_openings:.0%}",
        "Best replies with a question": "{with_question:.0%}",
    }
    measures = measures if entry["best_replies"] else {}
    measures[f"Query length in {entry['unit']}, mean ± deviation"] = "{query_length_mean} ± {query_length_deviation}"
    people = entry["people"]
    return [(name, form.format(**entry), form.format(**people) if people else "–") for name, form in measures.items()]


def _figures(counts: Row, size: int) -> dict[str, Any]:
    figures = {name: value for name, value in counts.items() if name != "openings"}
    return figures | {"distinct_openings": _distinct_share(counts["openings"], size) if size else None}


def _distinct_share(openings: Sequence[Sequence[int]], size: int) -> float:
    """The share of distinct openings to expect in `size` replies drawn at random, since it falls as a sample grows."""
    total = sum(uses * count for uses, count in openings)
    expected = sum(count * (1 - math.comb(total - uses, size) / math.comb(total, size)) for uses, count in openings)
    return round(expected / size, 3)
