"""OSUM-EChat's spellings of the labels, and the words that its loader refuses."""

import re

from tonewright.schemas.dialogue import Turn
from tonewright.schemas.labels import NO_SOUND

_RESPELLED = {
    "angry": "anger",
    "fearful": "fear",
    "disgusted": "disgust",
    "surprised": "surprise",
    "scream": "screaming",
    "throat_clearing": "throat clearing",
}
_CAPTIONS = ("laugh", "cough", "cry", "scream", "sigh", "throat_clearing", "sneeze")
_REPLY_TAGS = {
    "neutral": "<中立>",
    "happy": "<开心>",
    "sad": "<悲伤>",
    "angry": "<愤怒>",
    "fearful": "<害怕>",
    "disgusted": "<厌恶>",
    "surprised": "<惊讶>",
    "comforting": "<安慰鼓励>",
    "sorry": "<抱歉>",
}
UNDERSTANDING_TASKS = {"q_emotion": "<EMOTION>", "age": "<AGE>", "gender": "<GENDER>", "caption": "<CAPTION>"}
# What its loader drops in `txt`, as of OSUM f2bcfac.
BLOCKED = re.compile(
    r"[Hh]elper|Chat ?Bot|chat ?bot|ChatGPT|chatgpt|AI [Aa]gent|virtual assistant|QWEN|MOSS( Assistant|助手)|语言模型"
    r"|小智(机器人|助手|AI助手|Bot)|(Assistant|AI)小智|(小红小|晓明|阿丽小|王磊AI|张伟|刘洋AI小|陈晨智能)助手"
    r"|(小刚|李娜)AI|(阿强|赵敏)Bot|VirtualAssistant李娜"
)


def query_tags(turn: Turn) -> dict[str, str]:
    """The tag of each label that a user's turn has, by its field in `extra`."""
    caption = None if turn.event in (None, NO_SOUND) else turn.event if turn.event in _CAPTIONS else "other"
    labels = {"q_emotion": turn.emotion, "age": turn.age, "gender": turn.gender, "caption": caption}
    return {field: f"<{_RESPELLED.get(label, label).upper()}>" for field, label in labels.items() if label}


def reply_tag(turn: Turn) -> str:
    """The tag of a reply's emotion, or nothing if OSUM-EChat has none for it."""
    return _REPLY_TAGS.get(turn.emotion or "", "")
