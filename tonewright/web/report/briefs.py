"""A row's `situation` in plain English: what was drawn for the user, and what each reply was to do."""

from tonewright.languages.registry import ENGLISH
from tonewright.schemas.dialogue import Dialogue, ReplyPlan


def situation_facts(row: Dialogue) -> dict[str, str]:
    """What the LLM was told of the speaker, by title."""
    if (drawn := row.situation) is None:
        return {}
    wording = ENGLISH.briefs
    openness = wording.calm_openness if row.query.emotion == "neutral" else wording.openness
    facts = {
        "Speaker": drawn.persona,
        "Feeling": drawn.feeling,
        "How it shows": openness.get(drawn.openness or "", drawn.openness),
        "Speaks": wording.manners.get(drawn.manner or "", drawn.manner),
        "Purpose": wording.purposes.get(drawn.purpose or "", drawn.purpose),
        "Circumstance": drawn.angle,
        "Assistant": drawn.assistant,
    }
    return {title: text for title, text in facts.items() if text}


def reply_briefs(row: Dialogue) -> dict[str, str]:
    """What each assistant turn was to do, by `Step.target`. A graded reply is known by its grade, others by order."""
    plans = row.situation.replies if row.situation else []
    turns = [(target, turn) for target, turn in row.turns() if turn.role == "assistant" and turn.is_spoken]
    by_grade = {plan.grade: plan for plan in plans if plan.grade}
    found = {target: by_grade[turn.grade] for target, turn in turns if turn.grade in by_grade}
    ungraded = [target for target, turn in turns if turn.grade is None]
    # From the end, since an imported history or the words before a tool call have no plan.
    found.update(zip(reversed(ungraded), reversed([plan for plan in plans if not plan.grade]), strict=False))
    return {target: _describe(plan) for target, plan in found.items()}


def _describe(plan: ReplyPlan) -> str:
    """The first sentence of what the LLM was told for each tactic."""
    tactics = (ENGLISH.briefs.tactics.get(name, name).partition(". ")[0] for name in plan.tactics)
    return "; ".join([*tactics, *["with a question"] * plan.asks]) + "."
