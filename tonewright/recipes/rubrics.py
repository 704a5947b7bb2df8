"""What each grade means, as a judge or a rater is told."""

_RUBRICS = {
    "respond": (
        "Belittles or dismisses the speaker.",
        "Gives a practical tip and passes over the feeling.",
        "Is polite, but would fit anyone.",
        "Names the feeling and its cause, and stays with the speaker.",
    ),
}


def rubric_for(task: str | None) -> tuple[str, ...]:
    """Grades 1 to 4, in order. A task without a rubric of its own gets the general one."""
    return _RUBRICS.get(task or "", _RUBRICS["respond"])
