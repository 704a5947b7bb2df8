"""The readable form of an audit, a trace, a verification and a dataset's versions."""

import json
import textwrap
from typing import Any

from tonewright.cli.output import say, table
from tonewright.cli.views import counts, show_probes, show_rows, show_variety

_VALUES_SHOWN = 6
_NOT_FOR_READING = ("key", "variables", "reply", "fault", "text", "seed", "served_model", "prompt_suffix", "embedding")


def show_audit(audit: dict[str, Any]) -> None:
    others = {split: f" (from {', '.join(names)})" for split, names in audit["held_out_from"].items()}
    held_out = "; ".join(
        f"{split}: {', '.join(axes)}{others.get(split, '')}" for split, axes in audit["held_out"].items() if axes
    )
    say(f"Held out: {held_out or 'nothing'}\n\nOverlap")
    for entry in [*audit["overlap"], *audit["duplicates"]]:
        values = ", ".join(value[:80] for value in entry["shared"][:_VALUES_SHOWN])
        more = f" and {entry['count'] - _VALUES_SHOWN} more" if entry["count"] > _VALUES_SHOWN else ""
        verdict = "LEAK  " if entry["held_out"] else "shared"
        say(f"  {verdict}  {' and '.join(dict.fromkeys(entry['splits']))}: {entry['what']}: {values}{more}")
        if entry["held_out"] or "pairs" in entry:
            say(f"          as in {', '.join(entry['samples'][:_VALUES_SHOWN])}")
        if entry["held_out"] and "remedy" in entry:
            say(f"          {entry['remedy']}")
    if not audit["overlap"]:
        say("  No two splits share anything.")

    show_probes(audit["shortcuts"])
    show_variety(audit["variety"])
    say("\nBalance")
    for split, axes in audit["balance"].items():
        say(f"  {split}: {'; '.join(counts(labels) for labels in axes.values())}")
    for section, title in (("yield", "Yield, in scripts"), ("diversity", "Diversity")):
        say(f"\n{title}")
        show_rows(audit[section])
    if audit["listeners"]:
        say("\nShare of clips classified as their label.")
        say("`gate` is the emotion classifier that filtered the clips, and `witness` is an independent one.")
        show_rows(audit["listeners"])
    if audit["scores"]:
        say("\nSpeaker similarity and sound quality, by emotion")
        show_rows(audit["scores"])
    say("\nPassed: nothing held out is shared." if audit["ok"] else "\nFAILED: something held out is shared.")


def show_trace(row: dict[str, Any]) -> None:
    say(row["id"])
    placement = (
        "split",
        "slot",
        "attempt",
        "recipe",
        "language",
        "topic",
        "group",
        "replaces",
        "shard",
        "reason",
        "detail",
    )
    for name in placement:
        if row.get(name) is not None:
            say(f"  {name:<9} {row[name]}")
    if refused := row["refused_rewording"]:
        say(f"\nThe reason concerns a rewording of {refused['target']}, never spoken: {refused['text'] or 'none came'}")
        say(f"The turn below is the earlier wording, which failed as {refused['earlier_reason'] or 'unclear_reading'}.")
    say("\nTurns")
    for turn in [*row["history"], row["query"], *row["responses"]]:
        say(f"  {turn['role']}: {turn['text']}")
        say("    " + _facts(turn | dict.fromkeys(("role", "text", "spoken_text"))))
    say("\nSteps")
    for number, step in enumerate(row["provenance"], 1):
        _show_step(number, step)
    if row["slot_rejects"]:
        say("\nRejected in this slot")
        for reject in row["slot_rejects"]:
            say(f"  {reject['id']} (attempt {reject['attempt']}) {reject['reason']}: {reject['detail']}")


def _show_step(number: int, step: dict[str, Any]) -> None:
    params = step["params"]
    take = f" take {step['take']}" if step["take"] else ""
    earlier = " (an earlier wording)" if step["of_earlier_wording"] else ""
    say(f"{number:>3}. {step['stage']} {step['target']}{take}: {step['outcome']}{earlier}")
    origin = ("generator", "family", "model", "served_model", "revision", "voice", "prompt", "seed", "code_version")
    lines = [params.get("fault"), params.get("text"), _facts({name: step[name] for name in origin})]
    lines += [_facts({name: value for name, value in params.items() if name not in _NOT_FOR_READING})]
    lines += [step.get("prompt_fault"), *(f"[{m['role']}] {m['content']}" for m in step.get("messages") or [])]
    lines += [f"[reply] {json.dumps(params['reply'], ensure_ascii=False)}"] if "reply" in params else []
    say(textwrap.indent("\n".join(filter(None, lines)), " " * 7))


def _facts(values: dict[str, Any]) -> str:
    known = {name: value for name, value in values.items() if value is not None}
    return counts({name: f"({_facts(value)})" if isinstance(value, dict) else value for name, value in known.items()})


def show_verify(result: dict[str, Any]) -> None:
    for problem in result["problems"]:
        say(f"{problem['kind']}: {problem['path']}: {problem['detail']}")
    checked = f"{result['shards']} shards, {result['rows']} rows and {result['clips']} clips"
    say(f"Passed: {checked} match their hashes." if result["ok"] else f"FAILED, after checking {checked}.")


def show_versions(versions: list[dict[str, Any]]) -> None:
    rows = ((v["version"], v["created"], counts(v["splits"]), "current" if v["current"] else "") for v in versions)
    table(("Version", "Created", "Rows", ""), rows)


def show_version_diff(diff: dict[str, Any]) -> None:
    changes = ("kept", "added", "changed", "removed")
    table(
        ("Split", *map(str.title, changes)),
        ([name, *map(split.get, changes)] for name, split in diff["splits"].items()),
    )
    for change in diff["spec"]:
        say(f"{change['key']}: {change['from']} -> {change['to']}")


def show_restored(result: dict[str, Any]) -> None:
    say(f"Version {result['version']} is current, with the rows of version {result['restored']}.")


def show_pruned(result: dict[str, list[int]]) -> None:
    say("; ".join(f"{name}: {', '.join(map(str, numbers)) or 'none'}" for name, numbers in result.items()))
