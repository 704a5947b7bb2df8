"""Rooms, telephone lines and codecs: what each does to a clip, who gets one, and how it is recorded."""

import json
from collections import Counter

import numpy as np
import pytest
from support.pitched import PitchedStandIn
from support.project import NO_CALLS
from support.standin import wav

from tonewright import api
from tonewright.audio.clip import Clip, decode
from tonewright.audio.loudness import lufs
from tonewright.cues.channel import replay_channel, through_channel
from tonewright.schemas.cues import Channels

RATE = 24_000
NOISE = np.random.default_rng(0).normal(0, 0.05, RATE // 2).astype(np.float32)
BURST = Clip(np.concatenate([NOISE * 0, NOISE, NOISE * 0]), RATE)


@pytest.fixture
def server():
    standin = PitchedStandIn()
    yield standin
    standin.close()


def share_between(clip, low, high):
    power, hertz = np.abs(np.fft.rfft(clip.samples)) ** 2, np.fft.rfftfreq(len(clip.samples), 1 / clip.rate)
    return power[(low <= hertz) & (hertz < high)].sum() / power.sum()


def mix_steps(row):
    return [(step["target"], json.loads(step["params"])) for step in row["provenance"] if step["stage"] == "mix"]


@pytest.mark.parametrize("channel", ["room", "phone", "codec"])
@pytest.mark.parametrize("rate", [8000, 22_050])
def test_a_channel_changes_the_sound_but_not_the_length_or_loudness(channel, rate):
    clean = BURST.resampled(rate)
    for seed in range(6):
        clip, edit = through_channel(clean, channel, seed)
        assert (clip.rate, len(clip.samples)) == (rate, len(clean.samples))
        assert lufs(clip) == pytest.approx(lufs(clean), abs=0.2)
        assert np.std(clip.samples - clean.samples) > 0.02 * np.std(clean.samples)
        assert np.flatnonzero(np.abs(clip.samples) > 0.04)[0] / rate == pytest.approx(0.5, abs=0.03)
        assert replay_channel(clean, json.loads(json.dumps(edit.arguments))).encode() == clip.encode()


def test_a_phone_keeps_only_its_band_and_a_room_rings_on():
    assert (
        share_between(through_channel(BURST, "phone", 0)[0], 250, 3700) > 0.99 > 0.4 > share_between(BURST, 250, 3700)
    )
    room, edit = through_channel(BURST, "room", 0)
    early, late = (np.std(room.samples[round(at * RATE) :][: RATE // 20]) for at in (1.02, 1.12))
    assert 60 * 0.1 / (20 * np.log10(early / late)) == pytest.approx(edit.arguments["rt60"], rel=0.4)


def test_each_channel_gets_its_share():
    channels = Channels(room=0.3, phone=0.2, codec=0.1)
    assert Counter(channels.at((n + 0.5) / 100) for n in range(100)) == {"room": 30, "phone": 20, "codec": 10, None: 40}


@pytest.mark.parametrize(
    ("channels", "message"),
    [({"room": 0.7, "phone": 0.4}, "add up to 1.1"), ({"room": 30}, r"channels\.room"), ({"fone": 0.1}, "phone")],
)
def test_shares_that_cannot_be_drawn_are_refused(draft, channels, message):
    draft.spec["channels"] = channels
    with pytest.raises(api.BadInput, match=message):
        api.plan(draft.save())


def test_only_the_drawn_rows_change_and_their_step_replays_to_the_stored_clip(project, server):
    project.build(train=6)
    clean = {row["slot"]: row for row in project.rows()}
    assert {row["query"]["channel"] for row in clean.values()} == {None}
    server.calls()
    project.spec["channels"] = {"room": 0.2, "phone": 0.2, "codec": 0.2}
    project.build(remake="train")
    drawn = [row for row in project.rows() if row["query"]["channel"]]
    assert 0 < len(drawn) < 6
    assert server.calls() == NO_CALLS | {"asr": len(drawn)}  # the words are checked on the result
    assert all(row == clean[row["slot"]] for row in project.rows() if row not in drawn)
    for row in drawn:
        ((target, step),) = mix_steps(row)
        assert (target, step["edit"], step["arguments"]["label"]) == ("query", "channel", row["query"]["channel"])
        take = decode(clean[row["slot"]]["query_audio"]["bytes"])
        assert replay_channel(take, step["arguments"]).encode() == row["query_audio"]["bytes"]
        assert row["responses"] == clean[row["slot"]]["responses"]

    del project.spec["channels"]
    project.build(remake="train")
    assert [row["query"] for row in project.rows()] == [row["query"] for row in clean.values()]


def test_a_group_shares_one_room_and_volume_stays_true(project):
    project.spec |= {"recipe": "contrast", "channels": {"room": 1}}
    project.build(train=4)
    rooms = {(row["group"], mix_steps(row)[-1][1]["arguments"]["seed"]) for row in project.rows()}
    assert len(rooms) == len({row["group"] for row in project.rows()}) < 4

    project.spec |= {"recipe": "graded", "channels": {"phone": 1}, "labels": {"volume": ["quiet", "loud"]}}
    project.build(train=2, remake="train")
    for row in project.rows():
        target = {"quiet": -35, "loud": -17}[row["query"]["volume"]]
        assert lufs(decode(row["query_audio"]["bytes"])) == pytest.approx(target, abs=0.5)
        assert [step["edit"] for _, step in mix_steps(row)] == ["volume", "channel"]


def test_a_recording_stays_clean(project, server):
    words = "I got the letter today."
    samples = server._pitched({"input": words})
    (project.folder / "a.wav").write_bytes(wav(samples))
    (project.folder / "rows.csv").write_text(f"audio,text,emotion\na.wav,{words},sad\n")
    project.spec |= {"channels": {"phone": 1}, "splits": {"train": {"source": "rows.csv"}}}
    project.build()
    (row,) = project.rows()
    assert (row["query"]["channel"], mix_steps(row)) == (None, [])
    assert row["query_audio"]["bytes"] == decode(wav(samples)).encode()
