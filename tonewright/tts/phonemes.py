"""English text to phonemes, through eSpeak NG."""

import logging
import re
import threading
from functools import cache
from typing import Any

_ESPEAK_LOCK = threading.Lock()  # eSpeak keeps process-wide state

_CURRENCIES = {"$": ("dollar", "cent"), "£": ("pound", "pence"), "€": ("euro", "cent")}
_MONEY = re.compile(r"([$£€])(\d+(?:,\d{3})*)(?:\.(\d+))?( (?:thousand|million|billion))?")
_TITLES = {"Dr": "Doctor", "Mr": "Mister", "Mrs": "Missus", "Ms": "Miz"}
# Kokoro was trained on one symbol for each diphthong and affricate, and has no length marks.
_TO_KOKORO = {
    "a^ɪ": "I", "a^ʊ": "W", "e^ɪ": "A", "o^ʊ": "O", "ɔ^ɪ": "Y", "d^ʒ": "ʤ", "t^ʃ": "ʧ", "ə^l": "ᵊl",
    "ʔˌn\u0329": "tᵊn", "ʔn\u0329": "tᵊn", "n\u0329": "ᵊn",
    "ɜːɹ": "ɜɹ", "ɜː": "ɜɹ", "ɚ": "əɹ", "ɚɹ": "əɹ",
    "ɾ": "T", "ʔ": "t", "r": "ɹ", "x": "k", "ɬ": "l", "o": "ɔ", "ʲ": "", "ː": "", "^": "",
}  # fmt: skip
_SYMBOL = re.compile("|".join(map(re.escape, sorted(_TO_KOKORO, key=len, reverse=True))))


def spell_out(text: str) -> str:
    """Reword what eSpeak would misread: money, clock times, decimals and titles."""
    text = _MONEY.sub(_money, text)
    text = re.sub(r"\b(\d{1,2}):00\b", r"\1", text)
    text = re.sub(r"\b(\d{1,2}):0(\d)\b", r"\1 oh \2", text)
    text = re.sub(r"\b(\d{1,2}):(\d\d)\b", r"\1 \2", text)
    text = re.sub(r"(?<=\d),(?=\d{3})", "", text)
    text = re.sub(r"(?<=\d)\.(\d+)", lambda match: " point " + " ".join(match[1]), text)
    text = re.sub(r"\b(an|straight) A\b", r"\1 eigh", text)  # the grade, not the article
    text = re.sub(rf"\b({'|'.join(_TITLES)})\.", lambda match: _TITLES[match[1]], text)
    return text.replace("’", "'").replace("...", "…")


def ipa(text: str, accent: str) -> str:
    """Convert English text to IPA, with ^ between the letters of one sound."""
    with _ESPEAK_LOCK:
        return " ".join(_espeak(accent).phonemize([spell_out(text)], strip=True)).strip()


def phonemes(text: str) -> str:
    """Convert English text to Kokoro's phoneme symbols."""
    symbols = _SYMBOL.sub(lambda match: _TO_KOKORO[match[0]], ipa(text, "en-us"))
    # eSpeak leaves "I" and "I'm" unstressed, and Kokoro then swallows them.
    return re.sub(r"(?<!\S)I", "ˌI", symbols)


def _money(match: re.Match[str]) -> str:
    symbol, whole, fraction, scale = match.groups()
    unit, small = _CURRENCIES[symbol]
    if scale or (fraction and len(fraction) != 2):
        return f"{whole}{'.' + fraction if fraction else ''}{scale or ''} {unit}s"
    words = f"{whole} {unit}{'' if whole == '1' else 's'}"
    if cents := int(fraction or 0):
        words += f" and {cents} {small}{'s' if small == 'cent' and cents != 1 else ''}"
    return words


@cache
def _espeak(accent: str) -> Any:
    import espeakng_loader
    from phonemizer.backend import EspeakBackend
    from phonemizer.backend.espeak.wrapper import EspeakWrapper

    EspeakWrapper.set_library(espeakng_loader.get_library_path())
    EspeakWrapper.set_data_path(espeakng_loader.get_data_path())
    quiet = logging.Logger("espeak", logging.ERROR)
    return EspeakBackend(
        accent, preserve_punctuation=True, with_stress=True, tie="^", language_switch="remove-flags", logger=quiet
    )
