"""The label vocabularies, and the one table that maps other spellings onto them."""

from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator

from tonewright.schemas.base import suggest

_QueryEmotion = Literal["neutral", "happy", "sad", "angry", "fearful", "disgusted", "surprised"]
_Emotion = Literal[_QueryEmotion, "comforting", "sorry"]
_Gender = Literal["female", "male"]
_Age = Literal["child", "adult", "old"]
_Rate = Literal["slow", "normal", "fast"]
_Volume = Literal["quiet", "normal", "loud"]

QUERY_EMOTIONS: tuple[str, ...] = get_args(_QueryEmotion)
EMOTIONS: tuple[str, ...] = get_args(_Emotion)
VOICE_AXES = ("gender", "age")  # true of a clip because they are true of its voice
CUE_AXES = ("event", "rate", "volume", "scene")  # rendered on the clip after it is spoken
LABEL_AXES = ("emotion", *VOICE_AXES, *CUE_AXES)
NO_SOUND = "none"  # the event or scene of a clip that has none

_SPELLINGS = {
    "neutral": ("neu", "中立"),
    "happy": ("hap", "happiness", "joy", "joyful", "cheerful", "开心", "愉悦"),
    "sad": ("sadness", "难过", "悲伤", "伤心"),
    "angry": ("ang", "anger", "生气", "愤怒"),
    "fearful": ("fear", "afraid", "恐惧", "害怕"),
    "disgusted": ("disgust", "厌恶"),
    "surprised": ("surprise", "吃惊", "惊讶"),
    "comforting": ("comfort", "安慰鼓励"),
    "sorry": ("apologetic", "抱歉"),
    "female": ("f", "woman"),
    "male": ("m", "man"),
    "old": ("elderly", "senior"),
    "quiet": ("soft", "low"),
    "cough": ("coughing",),
    "laugh": ("laughing", "laughter"),
    "sigh": ("sighing",),
    "cry": ("crying", "sob", "sobbing"),
    "sneeze": ("sneezing",),
    "yawn": ("yawning",),
    "scream": ("screaming",),
    "breath": ("breathing",),
}
_CANONICAL = {spelling: label for label, spellings in _SPELLINGS.items() for spelling in spellings}


def canonical(spelling: str) -> str:
    """Our name for a label such as `<ANGER>` or `Happiness`. An unknown one is only tidied."""
    tidy = spelling.strip().strip("<|>").lower()
    return _CANONICAL.get(tidy, tidy)


def sound_label(spelling: str) -> str:
    """Events and scenes are an open set, named by a bank: `Throat-Clearing` is throat_clearing."""
    return canonical("_".join(spelling.replace("-", " ").split()))


def _one_of(vocabulary: Any) -> BeforeValidator:
    def check(value: Any) -> str:
        label = canonical(str(value))
        if label not in get_args(vocabulary):
            raise ValueError(f"unknown label '{value}'; {suggest(label, get_args(vocabulary))}")
        return label

    return BeforeValidator(check)


QueryEmotion = Annotated[str, _one_of(_QueryEmotion)]
Emotion = Annotated[str, _one_of(_Emotion)]
Gender = Annotated[str, _one_of(_Gender)]
Age = Annotated[str, _one_of(_Age)]
Rate = Annotated[str, _one_of(_Rate)]
Volume = Annotated[str, _one_of(_Volume)]
SoundLabel = Annotated[str, BeforeValidator(lambda value: sound_label(str(value)))]
