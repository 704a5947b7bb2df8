"""EMO-Reasoning's scores, against values worked out by hand."""

from functools import cache

import numpy as np
import pytest
from support.scoring import dataset, lines, listening_spec, row, spoken, values

from tonewright import api
from tonewright.evaluate.protocols.tracks import THRESHOLDS, single_turn

CALM, AGENT, LOW = (0.3, 0.2, 0.3), (0.2, 0.2, 0.3), (-0.2, 0.2, 0.3)


def track(path, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("valence,arousal,dominance\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
    return path.name


def test_the_categorical_score_weighs_each_user_emotion_alike(tmp_path, monkeypatch):
    pairs = [("sad", "sad"), ("sad", "happy"), ("sad", "fearful"), ("angry", "neutral"), ("fearful", "sad")]
    data = dataset(tmp_path, [row(str(n), query={"emotion": user}) for n, (user, _) in enumerate(pairs)])
    given = [{"id": n, "heard_emotion": heard.upper()} for n, (_, heard) in enumerate(pairs)]
    clips = [{"id": n, "audio": spoken(tmp_path, heard)} for n, (_, heard) in enumerate(pairs)]
    for records in (given, clips):
        spec = listening_spec(tmp_path, monkeypatch)
        found = api.evaluate(data, lines(tmp_path / "r", records), "coherence", spec=spec)
        assert values(found["scores"]) == pytest.approx({"categorical": ((0.9 + 0.2 + 0) / 3 + 0.8) / 2}, abs=1e-6)
        assert (found["replies"]["scored"], found["replies"]["unused"]) == (4, 1)


@pytest.mark.parametrize(
    ("user", "agent", "expected"),
    [
        ([CALM] * 4, [AGENT] * 4, (0.875, 1, 1, 0.9125)),
        # Valence aims at 0.011, and every path takes four steps, but only the user's two divide EBS.
        ([LOW] * 2, [AGENT] * 4, (0.5, 1 - 5 * 4 * 0.189 / 2, 1, 0.2 - 0.356 + 0.2)),
        # All three are extreme, and are missed by 0.189, 0.195 and 0.102.
        ([(-0.2, 0.5, 0.1)], [AGENT], (0.125, 0.19, 1, 0.326)),
        # Jumps of 0.1 and 0.2 count, and one of 0.03 does not.
        ([CALM] * 2, [CALM, (0.4, 0.23, 0.5)], (1 - 5 * 0.13 / 8, 1, 0.25, 0.7 * 0.91875 + 0.075)),
    ],
)
def test_single_turn_scores(user, agent, expected):
    assert tuple(single_turn(np.array(user), np.array(agent), THRESHOLDS).values()) == pytest.approx(expected)


def test_the_time_warp_is_the_cheapest():
    def warp(a, b):
        @cache
        def cost(i, j):
            before = [cost(*at) for at in ((i - 1, j), (i, j - 1), (i - 1, j - 1)) if min(at) >= 0]
            return abs(a[i] - b[j]) + min(before, default=0)

        return cost(len(a) - 1, len(b) - 1)

    rng = np.random.default_rng(0)
    for _ in range(30):
        user, agent = (rng.random((rng.integers(1, 12), 3)) for _ in range(2))
        total = warp(user[:, 0], agent[:, 0]) + warp(user[:, 1], agent[:, 1])
        assert single_turn(user, agent, THRESHOLDS)["ecs"] == pytest.approx(
            1 - 1.25 * total / max(len(user), len(agent))
        )


def test_balancing_is_averaged_where_it_is_needed_and_follows_the_thresholds(tmp_path):
    data, agent = dataset(tmp_path, [row("a"), row("b")]), track(tmp_path / "agent.csv", AGENT)
    users = {"a": track(tmp_path / "a.csv", CALM), "b": track(tmp_path / "b.csv", LOW)}
    replies = lines(tmp_path / "r", [{"id": id, "user_track": u, "agent_track": agent} for id, u in users.items()])

    def balancing(**thresholds):
        return api.evaluate(data, replies, "coherence", thresholds=thresholds)["scores"]["ebs"]["value"]

    assert balancing() == pytest.approx(1 - 5 * 0.189)
    assert balancing(valence_shift=0.3) == pytest.approx(0.5)
    assert balancing(low_valence=-0.5) == 1
    with pytest.raises(api.BadInput, match="did you mean 'low_valence'"):
        balancing(low_valance=0)


def test_cross_turn_scores(tmp_path):
    turns = {"a": [(LOW, AGENT), (CALM, CALM)], "b": [(CALM, AGENT), (CALM, AGENT), (CALM, CALM)]}
    for id, exchanges in turns.items():
        for number, exchange in enumerate(exchanges, 9):  # turn 10 sorts before turn 9 as text
            for side, values_ in enumerate(exchange):
                track(tmp_path / f"{id}/speaker_{side}/turn{number}.{'CSV' if side else 'csv'}", values_, values_)
    data = dataset(tmp_path, [row("a", llm="one"), row("b", llm="two")])
    found = api.evaluate(data, lines(tmp_path / "r", [{"id": id, "tracks": id} for id in turns]), "coherence")
    last = {"ecs": 1, "ebs": 1, "ess": 1, "ers": 1}
    ess = 1 - 5 * 0.2 / 12
    one = {"ct_ecs": 0.75, "ct_ebs": 0.055, "ct_ess": ess, "ct_ers": 0.35 * 0.805 + 0.3 * ess}
    two = {"ct_ecs": 2.75 / 3, "ct_ebs": 1, "ct_ess": (1 + ess) / 2, "ct_ers": 0.55 + 0.2 * (1 + ess)}
    assert values(found["by"]["llm"]["one"]) == pytest.approx(last | one, abs=1e-6)
    assert values(found["by"]["llm"]["two"]) == pytest.approx(last | two, abs=1e-6)
    assert found["scores"]["ct_ebs"]["value"] == 0.055


def test_tracks_on_another_scale_are_noticed_and_a_gap_in_one_is_refused(tmp_path):
    data = dataset(tmp_path, [row("a")])
    tracks = {"user_track": track(tmp_path / "u.csv", CALM), "agent_track": track(tmp_path / "a.csv", AGENT)}
    replies = lines(tmp_path / "r", [{"id": "a", **tracks}])
    assert "run from 0 to 1" in api.evaluate(data, replies, "coherence")["warnings"][-1]
    track(tmp_path / "a.csv", AGENT, (0.1, "nan", 0.1))
    with pytest.raises(api.BadInput, match=r"a\.csv, line 3, arousal"):
        api.evaluate(data, replies, "coherence")
