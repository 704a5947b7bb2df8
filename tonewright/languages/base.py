"""The base class of a language, whose rules suit any language well enough to check speech in it."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ruamel.yaml import YAML

from tonewright.backends.hub.downloads import MINILM_MULTILINGUAL
from tonewright.errors import BadInput
from tonewright.languages.wording import BriefWording, Wording
from tonewright.schemas.base import digest

HAN = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\U00020000-\U000323af]")  # and kana
TOKEN = re.compile(rf"{HAN.pattern}|(?:(?!{HAN.pattern})\S)+")


@dataclass(frozen=True)
class Language:
    """How text in one language is split into words and screened, and how recipes word things in it.

    Recipes write only a language that has a wording file. Subclass it where the general rules for text fall short.
    """

    code: str
    wording_file: Path | None = None
    unit: str = "words"  # what `tokens` gives, for reports
    sentence_encoder = MINILM_MULTILINGUAL  # compares texts by meaning
    stock_words = ""  # a short turn of only these is a stock phrase, which any dialogue may have
    is_identifiable = True  # whether the language identifier can be trusted to recognise it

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

    def tokens(self, text: str, other: str = "") -> list[str]:
        """Split a text into normalised words. `other` is the text that it will be compared with."""
        return TOKEN.findall("".join(" " if unicodedata.category(c)[0] in "CPS" else c for c in text.casefold()))

    def spelled_alike(self, script: str, transcript: str) -> tuple[str, str]:
        """Respell two texts so that words which sound the same are written the same."""
        return script, transcript

    def is_plainly_within(self, text: str, max_words: int) -> bool:
        """Whether the text surely has 1 to `max_words` tokens. A shortcut for a language whose `tokens` is slow."""
        return False

    def in_another_script(self, text: str) -> bool:
        """Whether the text's letters show that it is not in this language."""
        return False

    def in_own_script(self, text: str) -> bool:
        """Whether the text's letters show that it is in this language. Latin letters never do."""
        return False


def scripts_of(text: str) -> list[str]:
    """The writing system of each letter, as Unicode names it: LATIN, CJK and so on."""
    return [unicodedata.name(c, "?").split()[0] for c in unicodedata.normalize("NFKC", text) if c.isalpha()]
