"""Mandarin, which is compared character by character and may have English words in it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from tonewright.languages import zh_normalizer
from tonewright.languages.base import HAN, Language, Phrase, scripts_of
from tonewright.languages.en import English, with_full_forms
from tonewright.languages.forms import Rule, WrittenForm
from tonewright.languages.zh_normalizer import any_reading, simplified

_ENGLISH = English("en")
_INTERJECTIONS = "唉哎诶欸哦噢喔嗯啊呃额哇嘿呀"  # whose tone follows the mood, not the character
_HESITATIONS = "嗯呃"
# 儿 is a syllable of its own in these words. Elsewhere it only colours the one before, and is written or not at will.
_SYLLABIC_ER = re.compile(r"(?<=[女婴幼孤健男胎患少育宠妻生养孙侄])儿|儿(?=[子童女科歌媳时孙])")


class Chinese(Language):
    """Any language written in Chinese characters. Traditional forms are simplified, and digits are spelled out."""

    word_gap = ""
    stock_words = (
        "好的 是的 对啊 嗯 哦 吧 呀 呢 吗 啦 行 可以 没问题 谢谢你 您 非常感谢 "
        "多谢 太好了 我知道 明白 再见 试试 说得对 有道理"
    )

    def rules(self, text: str) -> Sequence[Rule]:
        return zh_normalizer.RULES

    def other_readings(self, written: str) -> list[str]:
        return any_reading(written) if re.fullmatch("[0-9]+", written) else []

    def split(self, text: str) -> list[tuple[str, int, int]]:
        words = super().split(text)
        return [(simplified(word) if HAN.match(word) else word, start, end) for word, start, end in words]

    def phrases(self, text: str, forms: Sequence[WrittenForm]) -> list[Phrase]:
        return [with_full_forms(phrase) for phrase in super().phrases(text, forms)]

    def key_meaning(self, token: str) -> str | None:
        return "no" if token in "不没别" else token if token in "零一二三四五六七八九十百千万亿" else None


class Mandarin(Chinese):
    """Mandarin is compared by its pinyin, with tones.

    It is recognised by its characters, since the identifier takes colloquial Mandarin for its neighbours.
    """

    is_identifiable = False
    unreadable = re.compile(r"[\d$£€¥%°/²³]+")

    def phrases(self, text: str, forms: Sequence[WrittenForm]) -> list[Phrase]:
        text_simplified = text.replace("兒", "儿")

        def marked(phrase: Phrase) -> Phrase:
            written = text_simplified[phrase.start : phrase.end]
            if written == "儿" and phrase.start and not _SYLLABIC_ER.match(text_simplified, phrase.start):
                return replace(phrase, readings=(*phrase.readings, ()))
            return replace(phrase, is_filler=True) if written in _HESITATIONS else phrase

        return [marked(phrase) for phrase in super().phrases(text, forms)]

    def sound(self, token: str) -> str:
        return _pinyin(token)[0] if HAN.match(token) else _ENGLISH.sound(token)

    def sound_alike(self, wanted: Sequence[str], heard: Sequence[str], is_name: bool = False) -> bool:
        if not HAN.search("".join([*wanted, *heard])):
            return _ENGLISH.sound_alike(wanted, heard)
        return len(wanted) == len(heard) == 1 and not set(_pinyin(wanted[0])).isdisjoint(_pinyin(heard[0]))

    def in_another_script(self, text: str) -> bool:
        scripts, latin_words = scripts_of(text), re.findall("[A-Za-z]+", text)
        return bool(set(scripts) - {"CJK", "IDEOGRAPHIC", "LATIN"}) or scripts.count("CJK") < len(latin_words)

    def in_own_script(self, text: str) -> bool:
        return len(re.findall(r"[\u3400-\u9fff]", text)) > len(re.findall(r"[A-Za-z]+|[\u3040-\u30ff]", text))


@lru_cache(1 << 14)
def _pinyin(character: str) -> tuple[str, ...]:
    """The usual reading of a character, and its second if it is a polyphone in everyday speech."""
    from pypinyin import Style, pinyin

    if character in _INTERJECTIONS:
        return ("ai" if character in "诶欸" else pinyin(character, Style.NORMAL)[0][0].replace("wo", "o"),)
    readings = pinyin(character, Style.TONE3, heteronym=True)[0]
    return tuple(readings[: 3 if character in "得地着" else 2 if character in "长还行重觉调都只为教乐了便差数" else 1])
