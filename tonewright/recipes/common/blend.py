"""Which emotion to answer when the voice and the words disagree. LUCY gives the weights; this reading is our own."""

from tonewright.schemas.labels import QUERY_EMOTIONS

# The delivery that answers each emotion.
ANSWERS = {
    "neutral": "neutral",
    "happy": "happy",
    "sad": "comforting",
    "angry": "sorry",
    "fearful": "comforting",
    "disgusted": "sorry",
    "surprised": "surprised",
}


def blended(voice: str, words: str, voice_weight: float) -> dict[str, float]:
    """The weighted mean of two distributions over the emotions."""
    heard, read = _distribution(voice), _distribution(words)
    return {emotion: voice_weight * heard[emotion] + (1 - voice_weight) * read[emotion] for emotion in QUERY_EMOTIONS}


def felt(voice: str, words: str, voice_weight: float) -> str:
    """The likeliest emotion of the blend. A tie goes to the voice, then to neutral."""
    blend = blended(voice, words, voice_weight)
    return max(
        blend, key=lambda emotion: (round(blend[emotion], 9), emotion == voice != "neutral", emotion == "neutral")
    )


def _distribution(label: str) -> dict[str, float]:
    """Neutral is an absence of evidence, so it is spread evenly and never outweighs a feeling."""
    if label == "neutral":
        return dict.fromkeys(QUERY_EMOTIONS, 1 / len(QUERY_EMOTIONS))
    return {emotion: float(emotion == label) for emotion in QUERY_EMOTIONS}
