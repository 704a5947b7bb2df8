"""The base class of a language, whose rules suit any language well enough to check speech in it."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import ClassVar

from ruamel.yaml import YAML

from tonewright.backends.hub.downloads import MINILM_MULTILINGUAL
from tonewright.errors import BadInput, BadOutput
from tonewright.languages.forms import Rule, WrittenForm, find_forms, folded, pronunciation_rules
from tonewright.languages.wording import BriefWording, Wording
from tonewright.schemas.base import digest

HAN = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\U00020000-\U000323af]")  # and kana
_LETTERS = rf"(?:(?!{HAN.pattern})[^\s'])+"
TOKEN = re.compile(rf"{HAN.pattern}|{_LETTERS}(?:'{_LETTERS})*")


class UnclearReading(BadOutput):
    """Part of a line can be read aloud in more than one way, and nothing shows which is meant."""

    def __init__(self, written: str) -> None:
        super().__init__(f"it is not clear how {written!r} is said; write it in words, or add it to `pronunciations`")


@dataclass(frozen=True)
class Phrase:
    """A word or a written form: its span in a text, and the tokens of each way to say it, the usual way first."""

    start: int
    end: int
    readings: tuple[tuple[str, ...], ...]
    is_filler: bool = False  # such as "um", which recognisers leave out


@dataclass(frozen=True)
class Language:
    """How text in one language is read aloud, compared and screened, and how recipes word things in it.

    Recipes write only a language that has a wording file. Subclass it where the general rules for text fall short.
    """

    code: str
    wording_file: Path | None = None
    unit: str = "words"  # what a token is, for reports
    sentence_encoder = MINILM_MULTILINGUAL  # compares texts by meaning
    stock_words = ""  # a short turn of only these is a stock phrase, which any dialogue may have
    is_identifiable = True  # whether the language identifier can be trusted to recognise it
    word_gap = " "
    # What must not be left in `spoken_text`. Without it, lines go to the engine as written, and `rules` only compare.
    unreadable: ClassVar[re.Pattern[str] | None] = None

    @cached_property
    def wording(self) -> Wording:
        if self.wording_file is None:
            raise BadInput(f"Tonewright cannot write '{self.code}': it has no wording for that language.")
        return Wording.model_validate(YAML(typ="safe", pure=True).load(self.wording_file))

    @cached_property
    def briefs(self) -> BriefWording:
        """From the file beside the wording, such as `zh_briefs.yaml`. Without one, briefs are in English."""
        own = self.wording_file and self.wording_file.with_stem(f"{self.wording_file.stem}_briefs")
        file = own if own and own.exists() else Path(__file__).with_name("en_briefs.yaml")
        return BriefWording.model_validate(YAML(typ="safe", pure=True).load(file))

    @cached_property
    def briefs_hash(self) -> str:
        return digest(self.briefs.model_dump_json())

    def spoken_text(self, text: str, pronunciations: Mapping[str, str] | None = None) -> str:
        """The line in words, as a person says it. A line with nothing to write out comes back unchanged.

        Raises UnclearReading where the line could be read in ways that differ in meaning.
        """
        plain, positions = folded(text)
        forms = self.written_forms(plain, pronunciations) if self.unreadable else self._taught(plain, pronunciations)
        spoken, done = "", 0
        for form in forms:
            start, end = positions[form.start], positions[form.end]
            if not form.is_clear:
                raise UnclearReading(text[start:end].strip())
            spoken = self._joined(self._joined(spoken, text[done:start]), form.readings[0] or self.word_gap)
            done = end
        spoken = self._joined(spoken, text[done:])
        if self.unreadable and (left := self.unreadable.search(folded(spoken)[0])):
            raise UnclearReading(left[0])
        return re.sub(r" +(?=[ ,;:!?]|\.(?!\.))", "", spoken) if forms else text

    def written_forms(self, text: str, pronunciations: Mapping[str, str] | None = None) -> Sequence[WrittenForm]:
        """The parts of a `folded` text that are not read as they are spelled."""
        return _written_forms(self, text, tuple((pronunciations or {}).items()))

    def rules(self, text: str) -> Sequence[Rule]:
        """The rules that may find a written form in this text, the most specific first."""
        return ()

    def other_readings(self, written: str) -> list[str]:
        """What else may have been said where a recogniser wrote this form, whatever its context."""
        return []

    def split(self, text: str) -> list[tuple[str, int, int]]:
        """The words of a text in lower case, each with its start and end."""
        letters = "".join(" " if c != "'" and unicodedata.category(c)[0] in "CPS" else c for c in text)
        return [(match[0].casefold(), *match.span()) for match in TOKEN.finditer(letters)]

    def phrases(self, text: str, forms: Sequence[WrittenForm]) -> list[Phrase]:
        """A `folded` text as a row of its written forms and the single words between them."""
        phrases, done = [], 0
        for form in (*forms, WrittenForm(len(text), len(text), ())):
            words = self.split(text[done : form.start])
            phrases += [Phrase(done + start, done + end, ((word,),)) for word, start, end in words]
            readings = dict.fromkeys(tuple(word for word, _, _ in self.split(one)) for one in form.readings)
            phrases += [Phrase(form.start, form.end, tuple(readings))] if readings else []
            done = form.end
        return phrases

    def sound(self, token: str) -> str:
        """A key that is the same for tokens that are pronounced the same."""
        return token

    def sound_alike(self, wanted: Sequence[str], heard: Sequence[str], is_name: bool = False) -> bool:
        """Whether a few tokens of a script and a few of its transcript are one sound, as "every day" and "everyday"."""
        joined = "".join(wanted)
        return joined.isalpha() and joined == "".join(heard)

    def is_name(self, text: str, phrase: Phrase) -> bool:
        """Whether a phrase of a script is a name, which a recogniser may have to spell by ear."""
        return False

    def key_meaning(self, token: str) -> str | None:
        """What a token means if it is a number, a yes or a no. One such wrong word changes what a line says."""
        return None

    def is_plainly_within(self, text: str, max_words: int) -> bool:
        """Whether the text surely has 1 to `max_words` tokens. A shortcut for a language that is slow to split."""
        return False

    def in_another_script(self, text: str) -> bool:
        """Whether the text's letters show that it is not in this language."""
        return False

    def in_own_script(self, text: str) -> bool:
        """Whether the text's letters show that it is in this language. Latin letters never do."""
        return False

    def _taught(self, text: str, pronunciations: Mapping[str, str] | None) -> list[WrittenForm]:
        return find_forms(text, pronunciation_rules(pronunciations or {}))

    def _joined(self, left: str, right: str) -> str:
        return left + self.word_gap * (left[-1:].isalnum() and right[:1].isalnum()) + right


@lru_cache(4096)  # a line is read before it is spoken, and again by the checks
def _written_forms(language: Language, text: str, taught: tuple[tuple[str, str], ...]) -> tuple[WrittenForm, ...]:
    return tuple(find_forms(text, language.rules(text), language._taught(text, dict(taught))))


def scripts_of(text: str) -> list[str]:
    """The writing system of each letter, as Unicode names it: LATIN, CJK and so on."""
    return [unicodedata.name(c, "?").split()[0] for c in unicodedata.normalize("NFKC", text) if c.isalpha()]
