"""Can a label be guessed without listening, or without understanding?

Each probe is a small classifier, scored as balanced accuracy over folds that keep a group together,
beside the same classifier's scores on shuffled labels.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from tonewright.audit.database import Database, records
from tonewright.audit.openings import opening

MIN_GROUPS, MIN_GROUPS_A_CLASS = 40, 10
MAX_GROUPS_A_SPLIT, _FOLDS, _SHUFFLES, _LENGTH_BINS = 1000, 5, 199, 8
_AT_ONCE = 20  # shuffles in one matrix product
_SIGNIFICANT = 0.01
_STRONG = 0.10  # above chance; a large sample makes even a slight lead significant

# One row a group, so that a script's variants cannot vouch for each other.
_SAMPLE = f"""
SELECT "group", split, language, {{'text': query.text, 'emotion': query.emotion}} AS query,
    [{{'text': r.text, 'emotion': r.emotion, 'grade': r.grade}} FOR r IN responses] AS responses
FROM dialogues WHERE id IN (
    SELECT arg_min(id, md5(id)) FROM dialogues GROUP BY "group"
    QUALIFY row_number() OVER (PARTITION BY min(split) ORDER BY md5("group")) <= {MAX_GROUPS_A_SPLIT})
ORDER BY id
"""


def sample_rows(database: Database) -> list[dict[str, Any]]:
    """The text and labels of one row from each group, for a bounded number of groups."""
    return records(database, _SAMPLE)


def run_probes(database: Database) -> dict[str, dict[str, Any]]:
    """Every probe's result, by name."""
    return probe_rows(sample_rows(database))


def probe_rows(sample: Sequence[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """Every probe's result on the rows that `sample_rows` gives."""
    replies = _graded_replies(sample)
    rows = [
        row | row["query"] | {"script": " ".join(turn["text"] for turn in (row["query"], *row["responses"]))}
        for row in sample
    ]
    return grade_probes(rows) | {
        "grade_from_emotion": _probe([reply for reply in replies if reply["emotion"]], "grade", _categories, "emotion"),
        "grade_from_words": _probe(replies, "grade", _words, "text"),
        "emotion_from_words": _probe([row for row in rows if row["emotion"]], "emotion", _words, "text"),
        "split_from_text": _probe(rows, "split", _words, "script"),
    }


def grade_probes(rows: Sequence[Mapping[str, Any]]) -> dict[str, dict[str, Any]]:
    """Try to tell a reply's grade from its length and from its opening, neither of which should give it away."""
    replies = _graded_replies(rows)
    return {
        "grade_from_length": _probe(replies, "grade", _lengths, "text"),
        "grade_from_opening": _probe(replies, "grade", _openings, "opening"),
    }


def _graded_replies(rows: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    return [
        reply | {"group": row["group"], "opening": opening(reply["text"], row["language"])}
        for row in rows
        for reply in row["responses"]
        if reply.get("grade")
    ]


def _probe(rows: list[dict[str, Any]], label: str, encode: Any, clue: str) -> dict[str, Any]:
    classes, labels = np.unique([row[label] for row in rows], return_inverse=True)
    names, groups = np.unique([row["group"] for row in rows], return_inverse=True)
    smallest = min((len(set(groups[labels == at])) for at in range(len(classes))), default=0)
    if len(classes) < 2 or len(names) < MIN_GROUPS or smallest < MIN_GROUPS_A_CLASS:
        needs = f"{MIN_GROUPS} groups, and {MIN_GROUPS_A_CLASS} in each of two or more classes"
        return {"verdict": "too few", "groups": len(names), "needs": needs}

    features = encode([row[clue] for row in rows])
    folds = [
        (train, test, features[train].T.tocsr(), features[test])
        for train, test in _folds(tuple(labels.tolist()), tuple(groups.tolist()))
    ]
    random = np.random.default_rng(0)
    # Grades are shuffled among one dialogue's replies; a dialogue's own label among the dialogues.
    within = groups if label == "grade" else np.zeros_like(groups)
    labellings = np.stack([labels, *(_shuffled(labels, within, random) for _ in range(_SHUFFLES))], axis=1)
    parts = (labellings[:, start : start + _AT_ONCE] for start in range(0, 1 + _SHUFFLES, _AT_ONCE))
    scores = np.concatenate([_balanced_accuracies(folds, part, len(classes)) for part in parts])
    score, null = float(scores[0]), scores[1:]
    p_value = (1 + int((null >= score - 1e-9).sum())) / (1 + _SHUFFLES)
    strength = "shortcut" if score - 1 / len(classes) > _STRONG else "weak"
    return {
        "verdict": strength if p_value <= _SIGNIFICANT else "none found",
        "groups": len(names),
        "balanced_accuracy": round(score, 3),
        "chance": round(1 / len(classes), 3),
        "null_mean": round(float(null.mean()), 3),
        "null_99": round(float(np.quantile(null, 0.99)), 3),
        "p_value": p_value,
    }


@lru_cache(1)  # the probes of a grade share theirs
def _folds(labels: tuple[int, ...], groups: tuple[int, ...]) -> list[Any]:
    from sklearn.model_selection import StratifiedGroupKFold  # slow to import, and a small dataset never needs it

    splitter = StratifiedGroupKFold(_FOLDS, shuffle=True, random_state=0)
    return list(splitter.split(np.array(labels), np.array(labels), np.array(groups)))


def _balanced_accuracies(folds: list[Any], labels: Any, classes: int) -> Any:
    """Cross-validate naive Bayes with equal class weights, for each column of `labels`.

    It is written out for speed, since a probe fits it a thousand times.
    """
    guesses, members = np.empty_like(labels), labels[:, :, None] == np.arange(classes)
    for train, test, train_features, test_features in folds:
        own = members[train].reshape(len(train), labels.shape[1] * classes)
        counts = train_features @ (own / np.maximum(own.sum(axis=0), 1)) * len(train) / classes + 1
        scores = test_features @ np.log(counts / counts.sum(axis=0))
        guesses[test] = scores.reshape(len(test), labels.shape[1], classes).argmax(axis=2)
    return ((members & (guesses == labels)[:, :, None]).sum(axis=0) / members.sum(axis=0)).mean(axis=1)


def _shuffled(labels: Any, within: Any, random: np.random.Generator) -> Any:
    shuffled = np.empty_like(labels)
    shuffled[np.argsort(within, kind="stable")] = labels[np.argsort(within + random.random(len(labels)))]
    return shuffled


def _words(texts: Sequence[str]) -> Any:
    from sklearn.feature_extraction.text import CountVectorizer

    # The added mark keeps the vocabulary from ever being empty.
    return CountVectorizer(token_pattern=r"[\u3400-\u9fff]|\w+", binary=True).fit_transform(f"_ {t}" for t in texts)


def _openings(openings: Sequence[tuple[str, ...]]) -> Any:
    """Each word of an opening, and each run of words from its start."""
    from sklearn.feature_extraction.text import CountVectorizer

    def features(words: tuple[str, ...]) -> list[str]:
        return [*words, *("^" + " ".join(words[:end]) for end in range(len(words) + 1))]

    return CountVectorizer(analyzer=features, binary=True).fit_transform(openings)


def _categories(values: Sequence[object]) -> Any:
    from sklearn.preprocessing import OneHotEncoder

    return OneHotEncoder().fit_transform(np.array(values).reshape(-1, 1)).tocsr()


def _lengths(texts: Sequence[str]) -> Any:
    lengths = np.array([len(text) for text in texts])
    edges = np.quantile(lengths, np.linspace(0, 1, _LENGTH_BINS + 1)[1:-1])
    return _categories((np.searchsorted(edges, lengths, "left") + np.searchsorted(edges, lengths, "right")).tolist())
