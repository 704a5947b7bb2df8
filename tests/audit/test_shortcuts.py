"""Each probe finds its planted shortcut, and none where there is none."""

import random

import pytest
from support.standin import sentence

from tonewright.audit.database import Files, connect
from tonewright.audit.shortcuts import run_probes
from tonewright.schemas.dialogue import Dialogue, Turn
from tonewright.schemas.spec import Storage
from tonewright.store.clips import ClipStore
from tonewright.store.shards import write_shards

EMOTIONS = ["neutral", "happy", "sad", "angry"]
FILLERS = ["aaaa", "bbbb", "cccc", "dddd"]  # of one length, so that they give away only what is planted


def probe(folder, planted=None, size=160, copies=1, seed=0):
    rng, rows = random.Random(seed), {"train": [], "test": []}

    def clue(name, telling, otherwise):
        return telling if planted == name and rng.random() < 0.7 else rng.choice(otherwise)

    for slot in range(size):
        split, at = "test" if slot % 5 == 0 else "train", rng.randrange(4)
        words = [
            sentence(rng),
            clue("emotion_from_words", FILLERS[at], FILLERS),
            clue("split_from_text", split, list(rows)),
        ]
        replies = [
            Turn(
                role="assistant",
                grade=grade + 1,
                text=f"{sentence(rng)} {clue('grade_from_words', FILLERS[grade], FILLERS)}"
                + "." * 20 * clue("grade_from_length", grade, range(4)),
                emotion=clue("grade_from_emotion", EMOTIONS[grade], EMOTIONS),
            )
            for grade in range(4)
        ]
        fixed = {"recipe": "graded", "language": "en", "topic": None, "attempt": 1, "provenance": []}
        fixed |= {
            "script_fingerprint": "",
            "speech_fingerprint": None,
            "split": split,
            "slot": slot,
            "responses": replies,
        }
        query = Turn(role="user", text=" ".join(words), emotion=EMOTIONS[at])
        rows[split] += [Dialogue(id=f"{slot}-{copy}", group=str(slot), query=query, **fixed) for copy in range(copies)]
    shards = [shard for part in rows.values() for shard in write_shards(part, ClipStore(folder), Storage(), folder)]
    with connect(Files([folder / shard.path for shard in shards])) as database:
        return run_probes(database)


@pytest.mark.parametrize(
    "planted",
    [None, "grade_from_length", "grade_from_emotion", "grade_from_words", "emotion_from_words", "split_from_text"],
)
def test_only_the_planted_shortcut_is_found(tmp_path, planted):
    for name, result in probe(tmp_path, planted, size=300).items():
        assert (result["verdict"] == "shortcut") == (name == planted), name
        assert result["null_mean"] == pytest.approx(result["chance"], abs=0.03)
        assert (result["balanced_accuracy"] > result["chance"] + 0.15) == (name == planted)


def test_with_nothing_planted_false_alarms_are_as_rare_as_the_p_value_says(tmp_path):
    results = [result for seed in range(20) for result in probe(tmp_path / str(seed), size=80, seed=seed).values()]
    assert sum(result["verdict"] != "none found" for result in results) <= 4  # 1 in 100 is expected
    assert sum(result["p_value"] for result in results) / len(results) == pytest.approx(0.5, abs=0.1)


def test_rows_of_one_group_do_not_vouch_for_each_other(tmp_path):
    for result in probe(tmp_path, copies=4).values():
        assert result["groups"] == 160
        assert result["balanced_accuracy"] < result["chance"] + 0.1


def test_a_small_dataset_gets_no_number(tmp_path):
    for result in probe(tmp_path, "grade_from_length", size=39, copies=3).values():
        assert result["verdict"] == "too few"
        assert "balanced_accuracy" not in result
