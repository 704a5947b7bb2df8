"""Whether two English spellings would be pronounced alike, by eSpeak's American phonemes."""

import re
from functools import lru_cache

from rapidfuzz.distance import Levenshtein

from tonewright.languages.espeak import espeak_ipa

# Sounds that have no fixed spelling, by the name that the word check and the engines' front end know them by.
INTERJECTIONS = {
    "mhm": r"m+[- ]?h+m+", "uhhuh": r"uh+[- ]?huh+", "uhuh": r"n?uh+-uh+", "mmmm": r"mm+-mm+", "hmm": r"h+m+",
    "mm": r"mm+", "shh": r"s+hh+|ssh+|sh", "um": r"u+h*m+|erm", "uh": r"u+h+|(?-i:[Ee]r)", "aw": r"aw+h*",
    "ah": r"a+h+", "oh": r"oh+", "ooh": r"oo+h+", "ugh": r"u+g+h+", "ew": r"ew+", "tsk": r"tsk", "brr": r"brr+",
    "grr": r"grr+", "pfft": r"pf+t*",
}  # fmt: skip
INTERJECTION = re.compile(
    rf"(?<![\w'])(?:{'|'.join(f'(?P<{name}>{spelling})' for name, spelling in INTERJECTIONS.items())})(?![\w'*])",
    re.IGNORECASE,
)
_VOWELS = "aeiouæɑɒɔəɛɜɪʊʌɐᵻAIOWY"
# One symbol a sound, without the distinctions that American speech does not keep.
_MERGED = {
    "a^ɪ": "I", "a^ʊ": "W", "e^ɪ": "A", "o^ʊ": "O", "ɔ^ɪ": "Y", "d^ʒ": "ʤ", "t^ʃ": "ʧ", "ɚ": "əɹ", "ɜː": "ɜɹ",
    "ɾ": "d", "ʔ": "t", "n\u0329": "ən", "r": "ɹ", "oː": "ɔ", "i^ə": "iə",
}  # fmt: skip
_SYMBOL = re.compile("|".join(map(re.escape, _MERGED)))
_CLOSE_SOUNDS = str.maketrans("bdɡvðzʒʤʧŋ" + _VOWELS, "ptkfθsʃʃʃn" + "V" * len(_VOWELS))
_LONGEST_WORDS = 100  # letters; eSpeak is not asked about anything longer


@lru_cache(1 << 16)
def sound(words: str) -> str:
    """The phonemes of some lower-case words, run together, without stress and with weak vowels alike."""
    if words in INTERJECTIONS and words != "oh" and words != "aw":
        return f"<{words}>"
    if len(words) > _LONGEST_WORDS or not re.fullmatch(r"[a-zà-ž' ]+", words):
        return words
    symbols = _SYMBOL.sub(lambda match: _MERGED[match[0]], espeak_ipa(re.sub(r"(?<=met|lit)re(?=s?\b)", "er", words)))
    symbols = re.sub(r"(?<![ˈˌ])[ɐᵻɪʌæ]", "ə", symbols)
    symbols = re.sub(r"ɔ(?![ː^]*ɹ)", "ɑ", symbols)
    symbols = re.sub(r"(?<=[ptkfθ])z\b", "s", symbols)  # eSpeak voices the end of "Smith's"
    symbols = re.sub(r"[ˈˌː^ ']", "", symbols).replace("ðAəɹ", "ðɛɹ")  # "they're" is "there"
    return re.sub(r"(.)\1", r"\1", symbols) or words


def is_spelled_by_ear(name: str, heard: str) -> bool:
    """Whether `heard` may be a guess at the spelling of a name, as "Chivon" is at "Siobhan".

    They have the same pattern of consonants, and differ in about one sound of three at most. A name of one syllable
    has too few sounds to tell such a guess from another name.
    """
    one, other = sound(name), sound(heard)
    outlines = {re.sub("V[Vjwh]*V", "V", each.translate(_CLOSE_SOUNDS)) for each in (one, other)}
    syllables = sum(symbol in _VOWELS for symbol in one)
    return syllables > 1 and len(outlines) == 1 and Levenshtein.distance(one, other) <= (len(one) + 1) // 3
