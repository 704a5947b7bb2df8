"""Random spec edits, builds, kills, drops, restores and prunes, with the promises checked after every step."""

import itertools
import json
import os
import signal
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test
from support import forked
from support.project import Project

from tonewright import api

EDITS = {
    "reorder the labels": lambda p: p.spec["labels"]["emotion"].reverse(),
    "add a label": lambda p: p.spec["labels"].update(emotion=["happy", "sad", "angry"]),
    "raise max_tokens": lambda p: p.llm.update(max_tokens=p.llm.get("max_tokens", 2048) + 1),
    "another seed": lambda p: p.spec.update(seed=p.spec.get("seed", 0) + 1),
    "add a topic": lambda p: p.spec["topics"].append(f"hobby {len(p.spec['topics'])}"),
    "add a voice": lambda p: p.tts["voices"].append({"name": f"new{len(p.tts['voices'])}"}),
    "another recogniser": lambda p: p.qc["asr"].update(model=p.qc["asr"]["model"] + "x"),
    "swap the LLMs": lambda p: [split.update(llms=OTHER[split["llms"]]) for split in p.spec["splits"].values()],
    "hold out more": lambda p: p.spec["splits"].get("test", {}).update(held_out=["llm", "voice", "topic"]),
    "remove a split": lambda p: p.spec["splits"].pop("test", None),
    "add a split": lambda p: p.spec["splits"].update(dev={"size": 1, "llms": p.spec["splits"]["train"]["llms"]}),
}
OTHER = {"writer": "other", "other": "writer"}
edits = st.lists(st.sampled_from(sorted(EDITS)), max_size=2)


class Dataset(RuleBasedStateMachine):
    def __init__(self, project, server):
        super().__init__()
        self.project, self.server = project, server
        self.rows, self.dropped, self.finished = {}, set(), set()
        server.requests.clear()

    @initialize()
    def start(self):
        project = self.project
        for endpoint in (project.llm, project.tts, project.qc["asr"]):
            endpoint["concurrency"] = 1  # so that a kill loses one request of each at most
        project.spec["llms"]["other"] = project.llm | {"model": "qwen3"}
        project.spec |= {"labels": {"emotion": ["happy", "sad"]}, "topics": ["work", "pets", "rain", "exams"]}
        test = {"size": 1, "llms": "other", "held_out": ["llm"]}
        project.spec["splits"] = {"train": {"size": 2, "llms": "writer"}, "test": test}
        self.build([], 2, ())

    @rule(edits=edits, size=st.integers(1, 5), remake=st.sampled_from([(), (), ("train",), ("test",)]))
    def build(self, edits, size, remake):
        for edit in edits:
            EDITS[edit](self.project)
        try:
            assert self.project.build(remake=remake, train=size)["splits"]["train"] >= size
        except api.BadInput:  # a promise would break, or the split is gone
            assert not any(self.server.requests.values())
            remake = ()
        self.check(may_leave=lambda row: row["split"] in remake)

    @rule(edits=edits, requests=st.integers(1, 12))
    def kill_a_build(self, edits, requests):
        for edit in edits:
            EDITS[edit](self.project)
        self.project.save(train=self.project.manifest()["counts"]["splits"]["train"] + 2)
        forked.signal_at(self.project, self.server, requests, signal.SIGKILL)
        self.server.on_chat = self.server.on_speech = self.server.on_transcription = lambda *_: None
        self.check(was_killed=True)

    @rule(data=st.data())
    def drop(self, data):
        if self.rows:
            row_id = data.draw(st.sampled_from(sorted(self.rows)))
            api.drop(self.project.out, where=f"id = '{row_id}'", reason="dull")
            self.dropped.add(row_id)
            self.check(may_leave=lambda row: row["id"] == row_id)

    @rule(data=st.data())
    def restore(self, data):
        number = data.draw(st.sampled_from([version["version"] for version in api.versions(self.project.out)]))
        with suppress(api.BadInput):  # it is the current one
            api.versions(self.project.out, "restore", number)
        self.dropped -= {row["id"] for row in self.project.rows()}
        self.check(may_leave=lambda _: True)

    @rule(keep=st.integers(0, 3))
    def prune(self, keep):
        api.versions(self.project.out, "prune", keep=keep)
        self.check()

    def check(self, may_leave=lambda _: False, was_killed=False):
        rows = {row["id"]: row for row in self.project.rows()}
        assert [row["id"] for row in self.rows.values() if rows.get(row["id"]) != row and not may_leave(row)] == []
        assert not self.dropped & rows.keys()
        if rows != self.rows:
            assert api.verify(self.project.out)["ok"]
            assert not rows or api.audit(self.project.out)["ok"]
        self.rows = rows

        for stage, requests in list(self.server.requests.items()):
            calls = [(stage, *identity(request)) for request in requests]
            assert len(set(calls)) == len(calls)
            assert not self.finished & set(calls)
            in_flight = {call[1]: call for call in calls}.values() if was_killed else ()
            self.finished |= set(calls) - set(in_flight)
        self.server.requests.clear()


def identity(request):
    """The model, and all that it was asked. An upload's boundary is random, so it is taken out."""
    if isinstance(request, bytes):
        return "asr", request.replace(request.split(b"\r\n")[0], b"")
    return request["model"], json.dumps(request, sort_keys=True)


@pytest.mark.slow
def test_no_row_leaves_unasked_no_call_is_repeated_and_no_promise_breaks(tmp_path, server):
    numbers = itertools.count()

    def fresh():
        (folder := tmp_path / str(next(numbers))).mkdir()
        return Dataset(Project(folder, server.url), server)

    examples = int(os.environ.get("TONEWRIGHT_EXAMPLES", 4))
    quick = {"max_examples": examples, "stateful_step_count": 10, "phases": [Phase.generate], "deadline": None}
    run_state_machine_as_test(
        fresh, settings=settings(derandomize=True, database=None, suppress_health_check=list(HealthCheck), **quick)
    )
