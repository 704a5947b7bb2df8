"""Find words that reveal what only the sound should tell. This is a first filter; an LLM reads the line as well."""

import re

from tonewright.languages.registry import wordings_in
from tonewright.schemas.labels import NO_SOUND


def giveaway(text: str, attribute: str, values: list[str], language: str) -> str | None:
    """The first word or mark that shows a feeling, or hints at this attribute or at one of its sounds."""
    patterns = [wording.giveaways[axis] for wording in wordings_in(language) for axis in ("emotion", attribute)]
    if attribute in ("event", "scene"):
        patterns += [rf"\b{re.escape(name.replace('_', ' '))}(s|y|ed|ing)?\b" for name in values if name != NO_SOUND]
    found = re.search("|".join([*patterns, "[!！]"]), text, re.IGNORECASE)
    return found[0] if found else None
