"""Datasets written straight to shards, with every kind of row and figures known in advance."""

import json
import random
import shutil
from collections import Counter

from support.standin import RATE, sentence, tone
from tonewright.audio.clip import Clip
from tonewright.schemas.dialogue import Dialogue, Question, Reject, Step, Turn
from tonewright.schemas.manifest import Counts, Credit, Manifest
from tonewright.schemas.spec import Storage
from tonewright.store.clips import ClipStore
from tonewright.store.shards import write_shards

MARKUP = """</script></p>"'><img src=x onerror="window.ran=1"><script>window.ran=1</script> &amp; {{ 7*7 }}"""
KNOWN = ("neutral", "happy", "sad", "angry")


def step(stage, target, outcome="passed", take=None, generator=None, **params):
    name = generator or f"the-{stage}"
    origin = {"generator": name, "family": name, "model": f"{name}-model", "code_version": "0"}
    return Step(stage=stage, target=target, outcome=outcome, take=take, params=json.dumps(params), **origin)


def listened(stage, target, asked, heard, take=1):
    outcome = "wrong_emotion" if stage == "emotion" and asked in KNOWN and asked != heard else "passed"
    return step(stage, target, outcome, take, asked=asked, emotion=heard, scores=dict.fromkeys(KNOWN, 0.25))


def transcribed(target, words, errors, take=1):
    return step("asr", target, "error_rate" if errors else "passed", take, words=words, errors=errors)


class Specimens:
    def __init__(self, folder):
        self.folder, self.rows = folder, []
        self._clips, self._random = ClipStore(folder / ".work"), random.Random(0)

    def turn(self, role, text=None, seconds=0.3, hertz=RATE, **fields):
        text = text or sentence(self._random)
        clip = Clip(tone(text, seconds, rate=hertz) / 32768, hertz)
        return Turn(role=role, text=text, sha256=self._clips.put(clip.encode()), duration=seconds, **fields)

    def graded(self, **fields):
        return [self.turn("assistant", grade=grade, emotion="neutral", **fields) for grade in (1, 2, 3, 4)]

    def add(self, query, responses=(), split="train", steps=(), **fields):
        number = len(self.rows)
        name = f"{split}-{number:06d}-c0ffee"
        made_by = [step(stage, "script", generator=f"{split}-{stage}") for stage in ("llm", "tts")]
        placed = {"id": name, "group": name, "slot": number, "attempt": 1, "recipe": "graded", "language": "en"}
        placed |= {"topic": None, "provenance": [*made_by, *steps], "script_fingerprint": "", "speech_fingerprint": ""}
        kind = Reject if "reason" in fields else Dialogue
        self.rows.append(kind(split=split, query=query, responses=list(responses), **placed | fields))
        return self.rows[-1]

    def publish(self, name="crafted", held_out=(), **limits):
        splits = Counter(row.split for row in self.rows if type(row) is Dialogue)

        def shards(kind):
            parts = ([row for row in self.rows if type(row) is kind and row.split == split] for split in splits)
            return [one for rows in parts for one in write_shards(rows, self._clips, Storage(**limits), self.folder)]

        promises = {split: {"size": n, "held_out": list(held_out) * (split == "test")} for split, n in splits.items()}
        spec = {
            "name": name,
            "recipe": {"kind": "graded"},
            "languages": ["en"],
            "qc": {"max_error_rate": 0.05, "max_similarity": None},
        }
        rejected = Counter(row.reason for row in self.rows if type(row) is Reject)
        manifest = Manifest(
            **{"version": 1, "created": "2026-01-01T00:00:00+00:00", "code_version": "0", "partition": {}},
            spec=spec | {"splits": promises},
            shards=shards(Dialogue),
            rejects=shards(Reject),
            prompts={},
            credits=[Credit(stage="llm", model=name, revision=name, licence=name)],
            counts=Counts(splits=splits, rejected=rejected, hours=0.01),
        )
        (self.folder / "manifest.json").write_text(manifest.model_dump_json())
        shutil.rmtree(self.folder / ".work", ignore_errors=True)
        return self.folder


def every_kind(folder):
    """One row of each recipe's shape, an import, Mandarin, rejects, and markup wherever there is text."""
    made = Specimens(folder)
    turn = made.turn
    history = [turn("user", "My cat is ill.", emotion="sad"), turn("assistant", "What happened?", emotion="sorry")]
    made.add(turn("user", emotion="sad"), made.graded(), history=history, variant="delivery", task="respond")
    cued = turn("user", emotion="happy", age="child", event="throat_clearing", scene="rain", rate="fast")
    made.add(cued, [turn("assistant")], recipe="cued", task="multi", think="A child, clearing her throat.")
    question = Question(question="How loud is it?", choices=["A whisper", "A shout"], answer=1, level="perception")
    for variant, volume in (("target", "loud"), ("alternative", "quiet"), ("neutral", "normal")):
        contrast = {"recipe": "contrast", "task": "volume", "group": "one", "slot": 90, "questions": [question]}
        made.add(turn("user", "Shut the door.", volume=volume), [turn("assistant")], variant=variant, **contrast)
    call = json.dumps([{"name": "get_weather", "arguments": {"city": "Oslo"}}])
    sequence = [turn("assistant", "One moment.", tool_calls=call), Turn(role="tool", text='{"celsius": -4}')]
    tools = json.dumps([{"name": "get_weather", "description": "The forecast.", "parameters": {}}])
    asked = turn("user", "Is it cold in Oslo?", emotion="neutral", semantic_emotion="fearful")
    made.add(asked, [*sequence, turn("assistant")], recipe="control", task="function_call", tools=tools)
    mandarin = turn("user", "我今天很难过。", emotion="sad", transcript="我明天很难过", error_rate=1 / 6)
    heard = [transcribed("query", 6, 0)]
    made.add(mandarin, [turn("assistant", "我在这里陪着你。")], "test", heard, language="zh", replaces="test-old")
    imported = [step("import", "script"), step("mix", "query", name="gain").model_copy(update={"params": "{oops"})]
    made.add(turn("user", hertz=44100), [Turn(role="assistant", text="Unspoken.")], "test", provenance=imported)
    made.add(Turn(role="user", text=""), reason="bad_reply", detail="no JSON", speech_fingerprint=None)

    texts = dict.fromkeys(("rationale", "voice", "event", "emotion", "heard_emotion", "witness_emotion"), MARKUP)
    row = dict.fromkeys(("topic", "task", "think", "tools", "variant", "language", "replaces"), MARKUP)
    row |= {"questions": [Question(question=MARKUP, choices=[MARKUP], answer=0)]}
    row |= {"provenance": [step("llm", MARKUP, MARKUP, generator=MARKUP, fault=MARKUP)]}
    query = turn("user", MARKUP, transcript=f"so {MARKUP}", error_rate=0.5, **texts)
    made.add(query, [turn("assistant", MARKUP, grade=2, tool_calls=MARKUP)], id="=1+1;@SUM(A1)", **row)
    made.add(query, reason=MARKUP, detail=MARKUP, **row)
    return made.publish(name=MARKUP)
