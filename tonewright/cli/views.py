"""The readable form of each command's result."""

from collections.abc import Mapping
from typing import Any

from tonewright.cli.output import say, table

_SCRIPTS_PRINTED = 20


def counts(numbers: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} {number}" for name, number in numbers.items())


def show_plan(plan: dict[str, Any]) -> None:
    for name, split in plan["splits"].items():
        say(f"{name}: {split['size']} dialogues" + (f", from {split['source']}" if split["source"] else ""))
        lines = _corpus_lines(split["corpus"]) if split["corpus"] else {}
        lines |= {axis: counts(quota) for axis, quota in ({"recipes": split["recipes"]} | split["labels"]).items()}
        for role in ("llms", "tts"):
            lines[role] = counts(
                {f"{n} (family {g['family'] or 'unknown'})": g["dialogues"] for n, g in split[role].items()}
            )
        lines |= {
            key.replace("_", " "): ", ".join(split[key])
            for key in ("voices", "assistant_voices", "prompts", "held_out", "held_out_from")
            if split[key]
        }
        for key, line in (lines | {"sounds": counts(split["sounds"]), "topics": len(split["topics"])}).items():
            if line:
                say(f"  {key:<9} {line}")
    if "dataset" in plan:
        table(("Split", "Keep", "Make", "Remove"), [(name, *rows.values()) for name, rows in plan["dataset"].items()])
    if "outdated" in plan:
        say(plan["outdated"]["message"])
    say(f"Model calls if nothing is retried: {counts(plan['calls'])}")
    say(f"Estimated cost of those calls: {plan['cost']:.4g} (back ends without a `price` count as free)")


def _corpus_lines(corpus: dict[str, Any]) -> dict[str, str]:
    hours = f"{'about ' if corpus['hours_estimated'] else ''}{corpus['hours']:,.3f} hours"
    audio = f"{corpus['recordings']:,} recordings, {hours}, {corpus['speakers']:,} named speakers"
    missing = f"; {corpus['missing_recordings']:,} more are missing" if corpus["missing_recordings"] else ""
    used = (field if field == name else f"{field} from {name}" for field, name in corpus["columns_used"].items())
    return {
        "layout": f"{corpus['layout']}, {corpus['rows']:,} rows",
        "audio": audio + missing if corpus["recordings"] else "no recordings; every turn is synthesised",
        "columns": ", ".join(used),
        "unused": ", ".join(corpus["columns_unused"]),
    }


def show_build(result: dict[str, Any], out: str) -> None:
    for script in result.get("scripts", [])[:_SCRIPTS_PRINTED]:
        _show_script(script)
    if result.get("variety"):
        show_variety(result["variety"])
        if any(probe["groups"] for probe in result["shortcuts"].values()):
            show_probes(result["shortcuts"])
        say()
    if result["labels"]:
        rows = [
            (row["split"], row["label"], row["accepted"], sum(row["rejected"].values()), counts(row["rejected"]))
            for row in result["labels"]
        ]
        table(("Split", "Label", "Accepted", "Rejected", "Reasons"), rows)
        say()
    say(f"Made: {counts(result['made'])}. Reused: {counts(result['reused'])}. Cost: {result['cost']:.4g}.")
    if "outdated" in result:
        say(result["outdated"]["message"])
    if "scripts_file" in result:
        say(f"Every unpublished script is in {result['scripts_file']}. Edit or delete any of them there.")
        say("Build without --until to speak them.")
    elif "version" in result:
        say(f"{out} is at version {result['version']}: {counts(result['splits'])}.")
    elif result["rejected"] and "rejects_file" in result:  # a full disk may have refused it
        say(f"This run's rejects are in {result['rejects_file']}.")


def _show_script(script: dict[str, Any]) -> None:
    about = [script[key] for key in ("topic", "task", "variant") if key in script]
    say(", ".join([f"{script['split']} {script['slot']}", *about]))
    for turn in [*script["history"], script["query"], *script["responses"]]:
        who = f"grade {turn['grade']}" if "grade" in turn else turn["role"]
        labels = ", ".join(turn[axis] for axis in ("emotion", "event", "rate", "volume", "scene") if axis in turn)
        notes = "".join(f"  [{turn[key]}]" for key in ("rationale", "tool_calls") if key in turn)
        say(f"  {who:<9} {f'({labels}) ' if labels else ''}{turn['text']}{notes}")
    say(f"  {'think':<9} {script['think']}\n" if "think" in script else "")


def show_probes(probes: dict[str, dict[str, Any]]) -> None:
    say("\nShortcuts")
    figures = ("verdict", "groups", "balanced_accuracy", "chance", "null_99", "p_value")
    table(
        ("Probe", "Verdict", "Groups", "Balanced accuracy", "Chance", "Shuffled, 99th percentile", "p"),
        ([name.replace("_", " "), *map(probe.get, figures)] for name, probe in probes.items()),
    )
    if needs := next((probe["needs"] for probe in probes.values() if "needs" in probe), None):
        say(f"A probe needs {needs}.")


def show_variety(variety: list[dict[str, Any]]) -> None:
    from tonewright.audit.variety import as_table  # slow to import, and most commands never need it

    for entry in variety:
        say(f"\nVariety of {entry['queries']} scripts in {entry['language']}")
        table(("Measure", "Here", "People"), as_table(entry))
        if entry["people"]:
            say(f"People: {entry['people']['source']}.")


def show_rows(rows: list[dict[str, Any]]) -> None:
    if rows:
        table(list(rows[0]), (list(row.values()) for row in rows))
    else:
        say("No rows.")
