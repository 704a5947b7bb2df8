"""Mandarin, which is compared character by character and may have English words in it."""

import re

from tonewright.languages.base import Language, scripts_of
from tonewright.languages.en import english_words
from tonewright.languages.zh_normalizer import numbers_as_said, simplified

_LATIN = re.compile(r"[A-Za-zÀ-ÖØ-öø-ž]+(?:[' ][A-Za-zÀ-ÖØ-öø-ž]+)*")


class Chinese(Language):
    """Any language written in Chinese characters. Traditional forms are simplified, and digits are spelled out."""

    stock_words = (
        "好的 是的 对啊 嗯 哦 吧 呀 呢 吗 啦 行 可以 没问题 谢谢你 您 非常感谢 "
        "多谢 太好了 我知道 明白 再见 试试 说得对 有道理"
    )

    def tokens(self, text: str, other: str = "") -> list[str]:
        text = _LATIN.sub(lambda run: f" {' '.join(english_words(run[0]))} ", simplified(text.replace("°C", "°")))
        return super().tokens(numbers_as_said(text, simplified(other)))


class Mandarin(Chinese):
    """Mandarin is recognised by its characters, since the identifier takes colloquial Mandarin for its neighbours."""

    is_identifiable = False

    def in_another_script(self, text: str) -> bool:
        scripts, latin_words = scripts_of(text), re.findall("[A-Za-z]+", text)
        return bool(set(scripts) - {"CJK", "IDEOGRAPHIC", "LATIN"}) or scripts.count("CJK") < len(latin_words)

    def in_own_script(self, text: str) -> bool:
        return len(re.findall(r"[\u3400-\u9fff]", text)) > len(re.findall(r"[A-Za-z]+|[\u3040-\u30ff]", text))
