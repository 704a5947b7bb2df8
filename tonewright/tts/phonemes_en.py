"""English words to phonemes, through eSpeak NG, with corrections for hums and homographs."""

import re

from tonewright.languages.en_sounds import INTERJECTION
from tonewright.languages.espeak import espeak_ipa
from tonewright.tts.homographs import respell_homographs

# eSpeak spells these out letter by letter, or misreads them. Kokoro turns a hum with no vowel into a stray word.
_HUMS = {
    "hmm": "hˈʌmm", "mm": "ˈʌmm", "mhm": "əmhˈʌm", "mmmm": "ˈʌmˌʌm", "shh": "ʃʃʃ", "aw": "ˈɔː", "ew": "ˈiːuː",
    "brr": "bˈɜː", "grr": "ɡˈɜː", "pfft": "pft",
}  # fmt: skip
# Kokoro was trained on one symbol for each diphthong and affricate, and has no length marks.
_TO_KOKORO = {
    "a^ɪ": "I", "a^ʊ": "W", "e^ɪ": "A", "o^ʊ": "O", "ɔ^ɪ": "Y", "d^ʒ": "ʤ", "t^ʃ": "ʧ", "ə^l": "ᵊl",
    "ʔˌn\u0329": "tᵊn", "ʔn\u0329": "tᵊn", "n\u0329": "ᵊn",
    "ɜːɹ": "ɜɹ", "ɜː": "ɜɹ", "ɚ": "əɹ", "ɚɹ": "əɹ",
    "ɾ": "T", "ʔ": "t", "r": "ɹ", "x": "k", "ɬ": "l", "o": "ɔ", "ʲ": "", "ː": "", "^": "",
}  # fmt: skip
_SYMBOL = re.compile("|".join(map(re.escape, sorted(_TO_KOKORO, key=len, reverse=True))))


def ipa(text: str, accent: str, corrected: bool = True) -> str:
    """Convert a line's `spoken_text` to IPA, with ^ between the letters of one sound."""
    text = re.sub(r"\b(an|straight) A\b", r"\1 eigh", text)  # the grade, not the article
    text = text.replace("’", "'").replace("...", "…")
    if not corrected:
        return espeak_ipa(text, accent)

    def unstressed(words: str) -> str:
        return re.sub("[ˈˌ]", "", espeak_ipa(words, accent))

    text = respell_homographs(text, lambda one, other: unstressed(one) == unstressed(other))
    pieces, done = [], 0
    for match in INTERJECTION.finditer(text):
        if match.lastgroup in _HUMS:
            pieces += [espeak_ipa(text[done : match.start()].strip(), accent), _HUMS[match.lastgroup]]
            done = match.end()
    if not pieces:
        return espeak_ipa(text, accent)
    joined = " ".join(filter(None, [*pieces, espeak_ipa(text[done:].strip(), accent)]))
    return re.sub(" (?=[,.!?;:…])", "", joined)


def phonemes(text: str, corrected: bool = True) -> str:
    """Convert a line's `spoken_text` to Kokoro's phoneme symbols."""
    symbols = _SYMBOL.sub(lambda match: _TO_KOKORO[match[0]], ipa(text, "en-us", corrected))
    # eSpeak leaves "I" and "I'm" unstressed, and Kokoro then swallows them.
    return re.sub(r"(?<!\S)I", "ˌI", symbols)
