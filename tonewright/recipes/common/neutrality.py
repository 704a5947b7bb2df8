"""Words that give away what only the sound should tell. A first sieve; an LLM reads the line as well."""

import re

from tonewright.schemas.labels import NO_SOUND

_FEELINGS = (
    "(un)?happy|glad|thrilled|excit(ed|ing)|delighted|wonderful|amazing|sad(ly)?|upset|heartbroken|miserable|awful|"
    "terrible|angry|furious|annoy(ed|ing)|frustrat(ed|ing)|hate|love|scared|afraid|terrified|worried|nervous|"
    "disgust(ed|ing)|gross|surprised|shocked|(un)?fortunately",
    "开心|高兴|兴奋|太好了|太棒|难过|伤心|糟糕|生气|气死|烦死|讨厌|害怕|担心|紧张|恶心|惊讶|没想到|可惜|[!！]",
)
# English whole words, and Mandarin.
_BY_ATTRIBUTE = {
    "gender": (
        "husband|wife|boyfriend|girlfriend|pregnant|beard|(as|i.m|i am) an? (wo)?man",
        "老公|老婆|丈夫|妻子|男朋友|女朋友|怀孕|胡子",
    ),
    "age": (
        "homework|mommy|daddy|grand(son|daughter|child|children|kids)|retire(d|ment)|pension|years old|my boss",
        "作业|孙子|孙女|退休|养老金|岁了|老板",
    ),
    "rate": ("hurry|rush(ed|ing)?|quick(ly)?|slow(ly)?", "赶紧|快点|来不及|慢慢"),
    "volume": ("whisper(ing)?|shout(ing)?|yell(ing)?|loud(ly)?|quiet(ly)?", "小声|大声|悄悄|喊"),
    "event": (
        "(cough|laugh|sigh|cry|yawn)(s|ed|ing)?|sneez(e|es|ed|ing)|haha|ahem",
        "咳|哈哈|笑|唉|叹气|哭|喷嚏|哈欠",
    ),
    "scene": ("nois[ey]|background", "吵|噪音|背景|下雨|刮风|打雷"),
}


def giveaway(text: str, attribute: str, values: list[str]) -> str | None:
    """The first word that names a feeling, or hints at this attribute or at one of its sounds."""
    patterns = [_FEELINGS, _BY_ATTRIBUTE.get(attribute, _FEELINGS)]
    english, mandarin = ([pattern[at] for pattern in patterns] for at in (0, 1))
    if attribute in ("event", "scene"):
        english += [re.escape(value.replace("_", " ")) + "(s|y|ed|ing)?" for value in values if value != NO_SOUND]
    found = re.search(rf"\b({'|'.join(english)})\b|{'|'.join(mandarin)}", text, re.IGNORECASE)
    return found[0] if found else None
