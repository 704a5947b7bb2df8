"""The readable form of an evaluation, and of raters' agreement."""

from typing import Any

from tonewright.cli.output import say, table
from tonewright.cli.views import counts

_ACROSS = 4  # scores in one table, so that it fits a terminal


def show_evaluation(result: dict[str, Any]) -> None:
    if "scores" in result:  # a run that stopped short has only its calls and cost
        say(f"Protocol {result['protocol']}, on {' and '.join(result['splits'])}. {_replies(result['replies'])}\n")
        _show_scores(result)
        for gap in result["gaps"]:
            differing = f"differing in {', '.join(gap['differs_in']) or 'no generator'}"
            say(f"\nGap from {gap['in_generator']} to {gap['held_out']}, {differing}")
            _show_differences(gap, ("In-generator", "Held out", "Gap"))
        if comparison := result["comparison"]:
            say(f"\nAgainst {comparison['against']}")
            _show_differences(comparison, ("These replies", "Those", "Difference"))
    if result["models"]:
        say(f"\nModels: {counts({role: model['model'] for role, model in result['models'].items()})}.")
        made, reused = (counts(result[key]) or "nothing" for key in ("made", "reused"))
        say(f"Made: {made}. Reused: {reused}. Cost: {result['cost']:.4g}.")
    _show_warnings(result)


def show_inference(result: dict[str, Any]) -> None:
    say(f"Protocol {result['protocol']}, on {' and '.join(result['splits'])}, into {result['out']}.")
    say(f"{result['model']} answered {result['answered']} items, {result['spoken']} of them with speech.")
    say(f"Made: {counts(result['made'])}. Reused: {counts(result['reused'])}. Cost: {result['cost']:.4g}.")
    _show_warnings(result)


def show_agreement(result: dict[str, Any]) -> None:
    say(f"Raters: {', '.join(result['raters'])}")
    for name, found in result["questions"].items():
        say(f"\n{name}: {found['items']} items with two or more ratings, {found['rated_once']} with one")
        if found["items"]:
            kappa = "Quadratic-weighted kappa" if found["scale"] == "ordinal" else "Kappa"
            say(f"Krippendorff's alpha ({found['scale']}): {_figure(found['alpha'], found['alpha_ci'])}\n")
            rows = ((" and ".join(p["raters"]), p["items"], _figure(p["kappa"], p["kappa_ci"])) for p in found["pairs"])
            table(("Raters", "Items", f"{kappa} [95% interval]"), rows)
        if versus := found.get("dataset"):
            title = "The raters' mean" if name == "naturalness" else "The raters' majority against the dataset"
            tally = {key.replace("_", " "): n for key, n in versus.items() if isinstance(n, int) and n}
            say(f"\n{title}: {counts(tally)}")
            _show_scores(versus)
    _show_warnings(result)


def _show_scores(found: dict[str, Any]) -> None:
    """Print the overall scores, then a line for each value of each facet that has more than one."""
    if not (names := list(found["scores"])):
        say("Nothing could be scored.")
        return
    lines, sole = {"all": found["scores"]}, {}
    for axis, places in found["by"].items():
        if list(places.values()) == [found["scores"]]:
            sole[axis] = next(iter(places))
        else:
            lines |= {f"{axis.replace('_', ' ')} {place}": scores for place, scores in places.items()}
    for start in range(0, len(names), _ACROSS):
        shown = names[start : start + _ACROSS]
        rows = (
            [label, max(scores[n]["n"] for n in shown if n in scores), *(_cell(scores.get(n)) for n in shown)]
            for label, scores in lines.items()
            if scores.keys() & set(shown)
        )
        table(("", "Items", *(name.replace("_", " ") for name in shown)), rows)
        say()
    say("In brackets: 95% bootstrap intervals over groups." + (f" All items have: {counts(sole)}." if sole else ""))


def _show_differences(found: dict[str, Any], head: tuple[str, ...]) -> None:
    if "pairs" in found:
        say(f"{found['pairs']} pairs, {found['unpaired']} items unpaired. On that side: {_replies(found['replies'])}")
    rows = (
        [name.replace("_", " "), *map(_figure, figure["of"]), _cell(figure), _p_value(figure.get("p_value"))]
        for name, figure in found["scores"].items()
    )
    table(("Score", *head, "p" if "pairs" in found else ""), rows)


def _show_warnings(result: dict[str, Any]) -> None:
    if warnings := result.get("warnings"):
        say("\n" + "\n".join(f"Warning: {warning}" for warning in warnings))


def _replies(tally: dict[str, int]) -> str:
    return f"Replies: {counts({state: n for state, n in tally.items() if n or state in ('scored', 'missing')})}."


def _cell(figure: dict[str, Any] | None) -> str:
    return _figure(figure["value"], figure["ci"]) if figure else ""


def _figure(value: float | None, interval: list[float] | None = None) -> str:
    if value is None:
        return "undefined"
    return f"{value:.3f}" + (f" [{interval[0]:.3f}, {interval[1]:.3f}]" if interval else "")


def _p_value(p: float | None) -> str:
    return "" if p is None else f"{p:.2g}"
