"""Packs of scripts for a reader who sees no grades, reasons or briefs, and their scoring. `scripts.py` runs both."""

import json
import random
from collections import defaultdict
from pathlib import Path

from tonewright.schemas.base import digest
from tonewright.schemas.labels import LABEL_AXES, VOICE_AXES

HEADER = """These are transcripts of people speaking to a voice assistant. Square brackets say how a line sounds.
Judge each item on its own, as someone who chooses data for training such an assistant.
Write one JSON object to {path}
Its keys are the item ids.
"""
RANKED = """For an item with lettered replies, which are alternatives in random order, the value has:
  "ranking": all the letters, from the best reply to the worst
  "train": the letters of the replies, if any, that you would train on as an ideal reply
  "presumes": the letters of the replies, if any, that treat as fact something the person neither said nor conveyed
  "note": what is wrong, if anything, with the person's lines or with the reply that you ranked first
"""
WHOLE = """For an item without lettered replies, the value has:
  "train": true or false, whether you would train on it as it stands, as an ideal example
  "presumes": true or false, whether the assistant treats as fact something the person neither said nor conveyed
  "note": what is wrong with it, if anything
"""


def read_rows(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def read_answers(folder: Path) -> dict:
    answers = {}
    for path in sorted(folder.glob("*.json")):
        try:
            answers |= json.loads(path.read_text(encoding="utf-8"))
        except ValueError as error:
            raise SystemExit(f"{path} is not one JSON object: {error}") from None
    return answers


def write_packs(folder: Path, rows: list[dict], batch: int, limit: int | None) -> None:
    groups, key, items = defaultdict(list), {}, []
    for row in rows:
        groups[row["group"]].append(row)
    for group in sorted(groups, key=digest)[:limit]:
        row, name = groups[group][0], digest(group)[:8]
        key[name] = {field: row.get(field) for field in ("id", "recipe", "language", "task")}
        if any(reply.get("grade") for reply in row["responses"]):
            shown = dict(zip("ABCD", random.Random(name).sample(row["responses"], 4), strict=True))
            key[name]["ranking"] = sorted(shown, key=lambda letter: -shown[letter]["grade"])
            # A reply's tone hints at its grade, so it is shown only where two replies differ in nothing else.
            with_tone = row.get("variant") == "delivery"
            lines = [line(turn) for turn in (*row["history"], row["query"])]
            lines += [line(reply, letter, with_tone) for letter, reply in shown.items()]
        else:
            lines = ["\n(The same words, said another way.)\n".join(map(dialogue, groups[group]))]
        items.append((name, "\n".join([f"===== Item {name} =====", *lines, ""])))
    for name in ("packs", "readings"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for old in (folder / "packs").glob("*.txt"):
        old.unlink()
    for start in range(0, len(items), batch):
        chosen, name = dict(items[start : start + batch]), f"{start // batch + 1:03d}"
        forms = sorted({RANKED if "ranking" in key[item] else WHOLE for item in chosen})
        parts = [HEADER.format(path=folder / "readings" / f"{name}.json"), *forms, *chosen.values()]
        (folder / "packs" / f"{name}.txt").write_text("\n".join(parts), encoding="utf-8")
    (folder / "key.json").write_text(json.dumps(key, indent=1))
    print(f"{len(items)} items to read, in {folder / 'packs'}")


def line(turn: dict, speaker: str | None = None, with_sound: bool = True) -> str:
    sound = ", ".join(f"{axis}: {turn[axis]}" for axis in LABEL_AXES if with_sound and axis in turn)
    call = f" (calls {turn['tool_calls']})" if "tool_calls" in turn else ""
    return f"{speaker or turn['role']}{f' [{sound}]' if sound else ''}: {turn['text']}{call}"


def asked_speaker(row: dict) -> dict:
    """The gender and age that the LLM was told of. They come with the voice, so an unspoken query lacks them."""
    told = next((json.loads(step["params"])["variables"] for step in row["provenance"] if step["stage"] == "llm"), {})
    if "values" in told:  # a contrast; that of gender has two values, and its neutral row repeats the target
        at = ("target", "alternative", "neutral").index(row["variant"]) % len(told["values"])
        told = told | {told["attribute"]: told["values"][at]}
    return {axis: told[axis] for axis in VOICE_AXES if told.get(axis)}


def dialogue(row: dict) -> str:
    lines = [line(turn) for turn in (*row["history"], asked_speaker(row) | row["query"])]
    lines += [f"assistant's unspoken reasoning: {row['think']}"] if row.get("think") else []
    lines += map(line, row["responses"])
    for one in row.get("questions", []):
        lines.append(f"quiz: {one['question']} {one['choices']} Answer: {one['choices'][one['answer']]}")
    return "\n".join(lines)


def score(folder: Path) -> None:
    key, readings = json.loads((folder / "key.json").read_text()), read_answers(folder / "readings")
    figures = defaultdict(lambda: defaultdict(list))
    for name in sorted(key.keys() & readings.keys()):
        truth, reading = key[name], readings[name]
        found = marks(name, truth, reading)
        kind = f"{truth['recipe']}, {truth['language']}"
        for measure, value in found.items():
            figures[kind][measure].append(value)
        if truth["task"]:
            figures[kind][f"Would train on, {truth['task']}"].append(found["Would train on"])
        if not found["Would train on"] or found["Presumes something unsaid"] or not found.get("All in order", True):
            failed = [measure for measure, value in found.items() if value == measure.startswith("Presumes")]
            print(f"{truth['id']} (item {name}), against {'; '.join(failed)}: {reading.get('note', '')}")
    print(f"\nRead: {len(key.keys() & readings.keys())} of {len(key)}. For graded rows, the reply meant is grade 4.")
    for kind, measures in figures.items():
        print(kind)
        for measure, values in measures.items():
            print(f"  {measure}: {sum(values)} of {len(values)} ({sum(values) / len(values):.0%})")


def marks(name: str, truth: dict, reading: dict) -> dict[str, bool]:
    if "ranking" not in truth:
        return {"Would train on": reading["train"] is True, "Presumes something unsaid": reading["presumes"] is True}
    meant, read = truth["ranking"], list(reading["ranking"])
    if sorted(read) != sorted(meant):
        raise SystemExit(f"Item {name}: the ranking {read} must hold each of {sorted(meant)} once.")
    return {
        "Would train on": meant[0] in reading["train"],
        "Presumes something unsaid": meant[0] in reading["presumes"],
        "Would train on the reader's top pick": read[0] in reading["train"],
        "All in order": read == meant,
    } | {f"Grade {4 - at} above {3 - at}": read.index(meant[at]) < read.index(meant[at + 1]) for at in range(3)}
