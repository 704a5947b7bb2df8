"""The patterns that the content check looks for in one language. Each language has them in `CODE_content.yaml`."""

import re
from functools import cache
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict
from ruamel.yaml import YAML

from tonewright.languages.base import Language


def _any_of(patterns: list[str]) -> re.Pattern[str]:
    # A pattern may run over several lines of its file, which YAML joins with spaces.
    return re.compile("|".join(f"(?:{pattern.replace('| ', '|')})" for pattern in patterns), re.IGNORECASE)


AnyOf = Annotated[re.Pattern[str], BeforeValidator(_any_of)]
_NOTHING = re.compile("(?!)")


class ContentPatterns(BaseModel):
    """Lists of regular expressions, searched for without regard to case. One that is left out matches nothing."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    refusal: AnyOf = _NOTHING  # the LLM declines to write the script
    bare_refusal: AnyOf = _NOTHING  # a stock refusal as the whole line, which only an assistant asked for harm may say
    assistant_refusal: AnyOf = _NOTHING  # the same, in words that a user may well say
    ai_talk: AnyOf = _NOTHING
    placeholder: AnyOf = _NOTHING  # anywhere in a text
    filler: AnyOf = _NOTHING  # a placeholder if it is a whole text, or a whole sentence of reasoning
    label: AnyOf = _NOTHING  # one word of a label, such as the "warm" of "Warm reply: ..."
    leaked_label: AnyOf = _NOTHING
    unfinished: AnyOf = _NOTHING  # the end of a line that has no closing punctuation
    never_last: AnyOf = _NOTHING  # the end of a line, even with a full stop after it
    human_life: AnyOf = _NOTHING
    suggestion: AnyOf = _NOTHING  # words that the assistant offers for the user to say
    function_words: Annotated[frozenset[str], BeforeValidator(str.split)] = frozenset()  # these carry no fact


@cache
def content_patterns(language: Language) -> ContentPatterns:
    """Read the file beside the language's wording file. A language without one has no patterns of its own."""
    path = language.wording_file and language.wording_file.with_name(f"{language.code}_content.yaml")
    return ContentPatterns.model_validate(YAML(typ="safe", pure=True).load(path) if path and path.exists() else {})
