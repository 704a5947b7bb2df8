"""Text to IPA through eSpeak NG, which is installed with Tonewright as a library."""

import logging
import threading
from functools import cache
from typing import Any

_LOCK = threading.Lock()  # eSpeak keeps process-wide state


def espeak_ipa(text: str, accent: str = "en-us") -> str:
    """IPA with stress marks and punctuation, and with ^ between the letters of one sound."""
    with _LOCK:
        return " ".join(_backend(accent).phonemize([text], strip=True)).strip()


@cache
def _backend(accent: str) -> Any:
    import espeakng_loader
    from phonemizer.backend import EspeakBackend
    from phonemizer.backend.espeak.wrapper import EspeakWrapper

    EspeakWrapper.set_library(espeakng_loader.get_library_path())
    EspeakWrapper.set_data_path(espeakng_loader.get_data_path())
    quiet = logging.Logger("espeak", logging.ERROR)
    return EspeakBackend(
        accent, preserve_punctuation=True, with_stress=True, tie="^", language_switch="remove-flags", logger=quiet
    )
