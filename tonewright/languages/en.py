"""English: how it is read aloud, and which of its spellings sound the same."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tonewright.backends.hub.downloads import MINILM
from tonewright.languages import en_abbreviations, en_normalizer
from tonewright.languages.base import Language, Phrase, scripts_of
from tonewright.languages.en_numbers import NUMBER_WORDS, any_reading
from tonewright.languages.en_sounds import INTERJECTION, is_spelled_by_ear, sound
from tonewright.languages.forms import Rule, WrittenForm, find_forms

_PLAIN = re.compile(r"[A-Za-z .,;:!?'’\"—-]+")
_HESITATIONS = ("um", "uh", "hmm", "mm")
_NOISES = ("shh", "tsk", "brr", "grr", "pfft", "ugh", "ah")
# A recogniser writes these in full or short as it pleases, whichever was said.
_IN_FULL = {
    "can't": "cannot|can not", "won't": "will not", "let's": "let us", "cannot": "can not", "gonna": "going to",
    "wanna": "want to", "gotta": "got to", "kinda": "kind of", "sorta": "sort of", "dunno": "don't know",
    "till": "until", "til": "until", "cause": "because", "y'all": "you all", "ok": "okay",
}  # fmt: skip
_ENDINGS = {"n't": "not", "'re": "are", "'m": "am", "'ll": "will", "'ve": "have", "'d": "would|had", "'s": "is|has"}
_CONTRACTION = re.compile(rf"(.+?)({'|'.join(_ENDINGS)})")
_YES_OR_NO = re.compile(r"yes|yeah|yep|mhm|uhhuh|no|nope|uhuh|mmmm|not|never|nobody|nothing|none|cannot|.*n't")
_ORDINARY_WORD = re.compile(r"(?i).*(?:ing|ly|ed|er|s|day|thing|body|one)|.{,4}")


class English(Language):
    """English. Digits, abbreviations and signs are read by rule, and words are compared by eSpeak's phonemes."""

    unreadable = re.compile(r"\S*[\d$£€¥%°/&+²³]\S*")
    sentence_encoder = MINILM
    stock_words = (
        "a again ah all alright and appreciate are bye can course day do does fine for good goodbye got great guess "
        "have hello help helps hey hi how i idea ill im is it its know lot makes maybe me morning much nice no not of "
        "oh ok okay please really right see sense so sounds sure thank thanks that thats there think too true try very "
        "welcome well will yeah yes you your youre"
    )

    def rules(self, text: str) -> Sequence[Rule]:
        return [*en_normalizer.RULES, *en_abbreviations.RULES] if re.search(r"\d", text) else en_abbreviations.RULES

    def other_readings(self, written: str) -> list[str]:
        if match := re.fullmatch(r"(\$?)([\d,.]*\d)", written):
            is_number = re.fullmatch(r"[\d,]*(\.\d+)?", match[2])
            return [one + " dollars" * bool(match[1]) for one in any_reading(match[2])] if is_number else []
        return {"Dr": ["doctor", "drive"], "St": ["saint", "street"]}.get(written.rstrip("."), [])

    def phrases(self, text: str, forms: Sequence[WrittenForm]) -> list[Phrase]:
        rules: list[Rule] = [
            (INTERJECTION, lambda match: [match.lastgroup or ""]),
            (re.compile(r"(?i)\b([ap])\. ?m\b"), lambda match: [f"{match[1]}m"]),
        ]
        phrases = [with_full_forms(phrase) for phrase in super().phrases(text, find_forms(text, rules, forms))]
        return [_as_filler(_with_merged_s(phrase, text)) for phrase in phrases]

    def sound(self, token: str) -> str:
        return sound(token)

    def sound_alike(self, wanted: Sequence[str], heard: Sequence[str], is_name: bool = False) -> bool:
        one, other = " ".join(wanted), " ".join(heard)
        if super().sound_alike(wanted, heard) or sound(one) == sound(other):
            return True
        return is_name and not any(map(self.key_meaning, [*wanted, *heard])) and is_spelled_by_ear(one, other)

    def is_name(self, text: str, phrase: Phrase) -> bool:
        """By its capital. At the start of a sentence that says little, so the word must not look like any other."""
        word = text[phrase.start : phrase.end].removesuffix("'s")
        starts_sentence = re.search(r"(?:^|[.!?])\W*$", text[max(0, phrase.start - 8) : phrase.start])
        return word[:1].isupper() and not word.isupper() and not (starts_sentence and _ORDINARY_WORD.fullmatch(word))

    def key_meaning(self, token: str) -> str | None:
        if _YES_OR_NO.fullmatch(token):
            return "yes" if token.startswith(("ye", "mh", "uhh")) else "no"
        return token if token in NUMBER_WORDS else None

    def is_plainly_within(self, text: str, max_words: int) -> bool:
        # Without digits, one written word is at most four spoken ones.
        words = re.findall("[A-Za-z]+", text)
        is_short = bool(_PLAIN.fullmatch(text)) and len(words) <= max_words // 4
        return is_short and not all(map(INTERJECTION.fullmatch, words))

    def in_another_script(self, text: str) -> bool:
        return not text.isascii() and bool(set(scripts_of(text)) - {"LATIN"})


def with_full_forms(phrase: Phrase) -> Phrase:
    """Add the full forms of a contraction to its readings."""
    if len(phrase.readings[0]) != 1:
        return phrase
    (word,) = phrase.readings[0]
    if word in _IN_FULL:
        full = [tuple(one.split()) for one in _IN_FULL[word].split("|")]
    elif match := _CONTRACTION.fullmatch(word):
        full = [(match[1], ending) for ending in _ENDINGS[match[2]].split("|")]
    else:
        return phrase
    return replace(phrase, readings=(*phrase.readings, *full))


def _with_merged_s(phrase: Phrase, text: str) -> Phrase:
    """An "'s" runs into an "s" that follows it, so "the band's set" may be heard as "the band set"."""
    word = " ".join(phrase.readings[0])
    if word.endswith("'s") and " " not in word and text[phrase.end : phrase.end + 2].lower() == " s":
        return replace(phrase, readings=(*phrase.readings, (word.removesuffix("'s"),)))
    return phrase


def _as_filler(phrase: Phrase) -> Phrase:
    word = " ".join(phrase.readings[0])
    if word in _HESITATIONS:
        return replace(phrase, readings=((word,), *((other,) for other in (*_HESITATIONS, "hum"))), is_filler=True)
    if word == "mhm":
        return replace(phrase, readings=((word,), ("uhhuh",), ("um", "hum")))
    return replace(phrase, is_filler=True) if word in _NOISES else phrase
