"""The languages that Tonewright knows.

To add one, write its wording file, list it here, and translate and lock the prompts. Its `_briefs.yaml` and
`_content.yaml` are optional. An engine in `tts` must have a voice for it.
"""

from pathlib import Path

from tonewright.languages.base import Language
from tonewright.languages.en import English
from tonewright.languages.wording import Wording
from tonewright.languages.zh import Chinese, Mandarin
from tonewright.schemas.base import digest

ENGLISH = English("en", Path(__file__).with_name("en.yaml"))  # also the language of labels, topics and prompt names
MANDARIN = Mandarin("zh", Path(__file__).with_name("zh.yaml"), unit="characters")
LANGUAGES = [ENGLISH, MANDARIN, Chinese("yue", unit="characters"), Language("ja", unit="characters")]


def language_for(code: str) -> Language:
    """The listed language, or else one with the general rules for text and no wording."""
    return next((language for language in LANGUAGES if language.code == code), None) or Language(code)


def language_of(text: str, default: str) -> str:
    """Tell a text's language by its letters. It is `default` unless they rule that out and point to another."""
    candidates = LANGUAGES if language_for(default).in_another_script(text) else []
    return next((language.code for language in candidates if language.in_own_script(text)), default)


def wording_for(code: str) -> Wording:
    """Raises BadInput for a language that recipes cannot write."""
    return language_for(code).wording


def wordings_in(code: str) -> list[Wording]:
    """The wording of this language and of those that it borrows from, for finding words in a text."""
    return [wording_for(one) for one in (code, *wording_for(code).borrows_from)]


def wording_hash(key: str) -> str:
    """Hash `heard` and one more key of the wording, for a recipe's fingerprint.

    Stored fingerprints fix the layout. It covers English and Mandarin alone, so adding a language changes no row.
    """
    en, zh = ENGLISH.wording.model_dump(), MANDARIN.wording.model_dump()
    heard = [[(label, (en["heard"][a][label], zh["heard"][a][label])) for label in en["heard"][a]] for a in en["heard"]]
    by_key = isinstance(en[key], dict)
    return digest(heard, [{k: (en[key][k], zh[key][k]) for k in en[key]} if by_key else {"en": en[key], "zh": zh[key]}])
