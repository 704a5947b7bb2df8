"""The readable form of each command's result."""

from collections.abc import Mapping
from typing import Any

from tonewright.cli.output import say, table

_SCRIPTS_PRINTED = 20


def counts(numbers: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} {number}" for name, number in numbers.items())


def show_plan(plan: dict[str, Any]) -> None:
    for name, split in plan["splits"].items():
        say(f"{name}: {split['size']} dialogues")
        lines = {axis: counts(quota) for axis, quota in split["labels"].items()}
        for role in ("llms", "tts"):
            lines[role] = counts(
                {f"{n} (family {g['family'] or 'unknown'})": g["dialogues"] for n, g in split[role].items()}
            )
        lines |= {
            key.replace("_", " "): ", ".join(split[key]) for key in ("voices", "prompts", "held_out") if split[key]
        }
        for key, line in (lines | {"topics": len(split["topics"])}).items():
            say(f"  {key:<9} {line}")
    say(f"Calls if everything passes at once: {counts(plan['calls'])}")
    say(f"Estimated cost of those calls: {plan['cost']:.4g} (back ends without a `price` count as free)")


def show_build(result: dict[str, Any], out: str) -> None:
    for script in result.get("scripts", [])[:_SCRIPTS_PRINTED]:
        say(f"{script['split']} {script['slot']}, {script['topic']}")
        say(f"  user     ({script['query'].get('emotion')}) {script['query']['text']}")
        for reply in script["responses"]:
            say(f"  grade {reply.get('grade')}  ({reply.get('emotion')}) {reply['text']}  [{reply.get('rationale')}]")
        say()
    if result["labels"]:
        rows = [
            (row["split"], row["label"], row["accepted"], sum(row["rejected"].values()), counts(row["rejected"]))
            for row in result["labels"]
        ]
        table(("Split", "Label", "Accepted", "Rejected", "Reasons"), rows)
        say()
    say(f"Made: {counts(result['made'])}. Reused: {counts(result['reused'])}. Cost: {result['cost']:.4g}.")
    if "scripts_file" in result:
        say(f"Every unpublished script is in {result['scripts_file']}. Build without --until to speak them.")
    elif "version" in result:
        say(f"{out} is at version {result['version']}: {counts(result['splits'])}.")
    elif result["rejected"]:
        say(f"This run's rejects are in {result['rejects_file']}.")


def show_rows(rows: list[dict[str, Any]]) -> None:
    if rows:
        table(list(rows[0]), (list(row.values()) for row in rows))
    else:
        say("No rows.")
