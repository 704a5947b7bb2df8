"""What `check`, `calibrate` and `doctor` print."""

import json
from typing import Any

from tonewright.cli.output import say, table

_SKIPPED_SHOWN = 5


def show_check(results: list[dict[str, Any]]) -> None:
    rows = []
    for clip in results:
        rate = None if clip["error_rate"] is None else f"{clip['error_rate']:.1%}"
        why = "; ".join(f"{reason}: {detail}" for reason, detail in zip(clip["reasons"], clip["details"], strict=True))
        rows.append((clip["audio"], "passed" if clip["passed"] else "FAILED", rate, clip["heard_emotion"], why))
    table(("Audio", "Verdict", "Error rate", "Emotion heard", "Why"), rows)
    say(f"\n{sum(clip['passed'] for clip in results)} of {len(results)} clips passed.")


def show_doctor(result: dict[str, Any]) -> None:
    for check in result["checks"]:
        about = ", ".join(filter(None, (check["model"], check["language"], f"{check['seconds']} s")))
        say(f"{'ok' if check['ok'] else 'FAILED':7} {check['role']} '{check['name']}' ({about})")
        for line in (check["detail"], *(f"Warning: {warning}" for warning in check["warnings"])):
            say(f"{'':7} {line}")
    say(f"\n{sum(check['ok'] for check in result['checks'])} of {len(result['checks'])} checks passed.")


def show_calibration(result: dict[str, Any]) -> None:
    if result["words"]:
        head = ("Language", "Recogniser", "Clips", "Pass", "Words", "Errors", "Error rate", "95% interval")
        table(head, [_word_row(language, figures) for language, figures in result["words"].items()])
        say()
    for title, key in (("Emotion classifier", "emotion"), ("Witness classifier", "witness")):
        if result[key]:
            _show_classifier(title, result[key])
    if result["agreement"] is not None:
        say(f"The two classifiers agree on {result['agreement']:.0%} of the clips.\n")
    for title, key in (("Similarity to the speaker's reference", "speaker"), ("Sound quality", "quality")):
        if result[key]:
            _show_scores(title, result[key])
    for name, figures in result["checks"].items():
        say(f"{name}: {figures['passed']} of {figures['clips']} clips pass.")
        rows = [(value, *spread.values()) for value, spread in figures["values"].items()]
        table(("Measured", "10th percentile", "Median", "90th percentile"), rows)
        say()
    if skipped := result["skipped"]:
        say(f"Left out, {len(skipped)} in all:")
        for clip in skipped[:_SKIPPED_SHOWN]:
            say(f"  {clip['audio']}: {clip['reason']}: {clip['detail']}")
        say()
    for limits, verdicts in (("current", result), ("suggested", result["with_suggested"])):
        reasons = ", ".join(f"{reason} {count}" for reason, count in verdicts["reasons"].items())
        say(f"The {limits} limits pass {verdicts['passed']} of {result['clips']} clips{reasons and f' ({reasons})'}.")
    say("\nqc:")
    for key, value in result["suggested"].items():
        say(f"  {key}: {json.dumps(value)}")
    if result["notes"]:
        say("\n" + "\n".join(result["notes"]))


def _word_row(language: str, figures: dict[str, Any]) -> tuple[object, ...]:
    counts = (figures[key] for key in ("clips", "passed", "words", "errors"))
    interval = "{:.1%} to {:.1%}".format(*figures["error_rate_ci"])
    return language, figures["model"] or "given transcripts", *counts, f"{figures['error_rate']:.1%}", interval


def _show_scores(title: str, figures: dict[str, Any]) -> None:
    say(title)
    rows = [(emotion, *spread.values()) for emotion, spread in figures["by_emotion"].items()]
    table(("Emotion", "Clips", "10th percentile", "Median", "90th percentile"), rows)
    if figures.get("equal_error_rate") is not None:
        say(f"The equal error rate among {figures['speakers']} speakers is {figures['equal_error_rate']:.1%}.")
    say()


def _show_classifier(title: str, figures: dict[str, Any]) -> None:
    say(f"{title}: {figures['model']}")
    recall = {label: "-" if share is None else f"{share:.2f}" for label, share in figures["recall"].items()}
    rows = figures["confusion"]
    head = ("Label \\ heard", *next(iter(rows.values())), "Recall")
    table(head, [(label, *counts.values(), recall[label]) for label, counts in rows.items()])
    if figures["mean_recall"] is not None:
        low, high = figures["mean_recall_ci"]
        say(f"Mean recall {figures['mean_recall']:.2f} (95% interval {low:.2f} to {high:.2f}).")
    say()
    if limits := figures["confidence"]:
        shares = (("Answers that are right", "precision"), ("Right answers kept", "kept"))
        head = ("Confidence of at least", *(f"{row['limit']:g}" for row in limits))
        table(head, [(name, *(f"{row[key]:.0%}" for row in limits)) for name, key in shares])
        say()
