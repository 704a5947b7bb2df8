"""Find a request for a delivery, such as "Say it in a sad voice", in a query, or add one to it."""

import re

from tonewright.languages.registry import wording_for, wordings_in
from tonewright.recipes.common.draws import pick
from tonewright.recipes.common.phrases import heard


def requested(text: str, language: str) -> set[str]:
    """The emotions that the text asks to be spoken with."""
    return {
        emotion
        for wording in wordings_in(language)
        for emotion, names in wording.emotion_names.items()
        if re.search(wording.request_pattern.replace("{}", names), text, re.IGNORECASE)
    }


def with_request(text: str, emotion: str, language: str, seed: int) -> str:
    """The text, with the request added if its writer left it out."""
    if emotion in requested(text, language):
        return text
    wording = wording_for(language)
    stop = "" if re.search(rf"[.!?。！？{re.escape(wording.full_stop)}][\"'”’]?\s*$", text) else wording.full_stop
    return text.strip() + stop + pick(wording.requests, seed, "request").format(heard("emotion", emotion, language))
