"""An explicit request for a delivery: whether a query makes one, and words that do."""

import re

from tonewright.recipes.common.draws import pick
from tonewright.recipes.common.phrases import heard

# Names for each emotion, in English and Mandarin.
_NAMES = {
    "neutral": ("neutral|calm|plain|flat|even", "平静|平淡|冷静"),
    "happy": ("happy|cheerful|joyful|excited|upbeat", "开心|高兴|欢快|愉快"),
    "sad": ("sad|sorrowful|gloomy|mournful", "难过|悲伤|伤心"),
    "angry": ("angry|furious|mad", "生气|愤怒"),
    "fearful": ("fearful|scared|frightened|afraid", "害怕|恐惧"),
    "disgusted": ("disgusted", "厌恶|嫌弃"),
    "surprised": ("surprised|astonished|amazed", "惊讶|吃惊"),
}
REQUESTS = {
    "en": (" Say it in {}.", " Please answer in {}.", " Use {} for this.", " I'd like to hear it in {}."),
    "zh": ("请用{}说。", "用{}回答我吧。", "我想听你用{}讲。", "记得用{}。"),
}


def requested(text: str) -> set[str]:
    """The emotions that the text asks to be spoken with."""
    return {
        emotion
        for emotion, (english, mandarin) in _NAMES.items()
        if re.search(
            rf"\b({english})(,? \w+)? (voice|tone)\b|\bsound (\w+ )?({english})\b|({mandarin}).{{0,3}}(语气|声音|口吻)",
            text,
            re.IGNORECASE,
        )
    }


def with_request(text: str, emotion: str, language: str, seed: int) -> str:
    """The text, with the request added if its writer left it out."""
    if emotion in requested(text):
        return text
    stop = "" if re.search(r"[.!?。！？][\"'”’]?\s*$", text) else "。" if language == "zh" else "."
    return text.strip() + stop + pick(REQUESTS[language], seed, "request").format(heard("emotion", emotion, language))
