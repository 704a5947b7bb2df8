"""The readings of everyday Mandarin polyphones that pypinyin gets wrong, by their context."""

import re
from collections.abc import Sequence
from itertools import accumulate

_SUBJECT = (
    "[我你您他她它们咱这那就还也都总可必非先又才]|(?<![认当天])真|今天|明天|现在|以后|至少|起码|一定|肯定|可能|还是"
)
_OWED = "钱|款|债|贷|房贷|车贷|花呗|信用卡|书|给|清(?![楚醒晰])|不[起上]|得起|人情"
# Each pattern's group is the character. The first that matches decides.
_IN_CONTEXT = [
    (r"^[^把]*?(还)给[他她你我]们?[打买做发送带写讲说留找]", "hai2"),
    (rf"(还)(?=了?(?:{_OWED}))", "huan2"),
    (r"(?:没|要|该|会|能|不|再)(还)(?=[我你他她]?(?:[，。！？,.!?了呢吧]|$))", "huan2"),
    (r"(?:[睡找够猜用点管犯摸][不得]|[找猜])(着)", "zhao2"),
    (r"睡(着)(?=[了觉，。！？,.!?]|$)", "zhao2"),
    (r"(?:睡[^，。,.]{0,3}|[午懒补])(觉)(?![得察悟])", "jiao4"),
    (r"(?:[很太真好多么不更最较越变延拉]|时间|头发|有点|特别)(长)(?![大得辈高胖出了])", "chang2"),
    (r"(调)(?=一下|一调|整|节|理|到|成|好|低|高|小|大)", "tiao2"),
    (r"(数)一数|数[一了](数)|(数)(?=[到着羊]|不[清过])", "shu3"),
    (r"(教)(?=[我你他她书]|教[我你]|孩子)(?<![请宗管]教)", "jiao1"),
    (r"(干)(?=[嘛吗啥活]|什么|得|了|不[了下动完])(?<![擦晒吹饼哭]干)", "gan4"),
    (r"[有没抽](空)(?![间气调虚])", "kong4"),
    (r"(重)(?=[来写做修考启]|头)(?<![很太严体尊]重)", "chong2"),
    (r"(种)(?=[花菜树地]|了|点)(?<![这那一各某两几哪]种)", "zhong4"),
    (r"(?:[请放休病年暑寒事产][了个过]?|天)(假)(?![装如设的])", "jia4"),
    (r"(?:[很太真么更最较变]|有点)(差)", "cha4"),
    (r"(?:[受忘走去做吃帮改解决睡动用来少免管活]不)(了)", "liao3"),
]
_RULES = [(re.compile(pattern), reading) for pattern, reading in _IN_CONTEXT]
_OBTAINS = re.compile("得(?:[了到过奖病分罪意知以失逞体]|不到|不偿)")
_MUST = re.compile(rf"(?:^|[^\u4e00-\u9fff]|{_SUBJECT})$")
_FULL_DE = re.compile("[获取赢难心所值不懂记觉晓舍免显使]得")  # words that the dictionary knows
_GROUND = re.compile(
    "[这那块片种扫拖一的在满落倒土草田各本当外内天大基场工陆目]地|地[方铁点址区板上下面球图位步震道毯理带盘里]"
)


def polyphone_readings(text: str, words: Sequence[str]) -> dict[int, str]:
    """Pinyin with a tone number, by position in the text. `words` is the text as it was segmented."""
    readings: dict[int, str] = {}
    for pattern, reading in _RULES:
        for match in pattern.finditer(text):
            readings.setdefault(match.start(match.lastindex or 0), reading)
    for start, word in zip(accumulate(map(len, words), initial=0), words, strict=False):
        if "得" in word and (de := _reading_of_de(text, start + word.index("得"), word)):
            readings[start + word.index("得")] = de
        elif "地" in word and _makes_an_adverb(text, start + word.index("地"), word):
            readings[start + word.index("地")] = "de5"
    return readings


def _reading_of_de(text: str, at: int, word: str) -> str | None:
    """得 is "must" after a subject or an adverb, and a particle after a verb. The dictionary has it as "obtain"."""
    if word[0] == "得" and _OBTAINS.match(text, at):
        return None
    if _MUST.search(text[:at]):
        return "dei3"
    return None if len(word) > 3 or _FULL_DE.match(text, at - 1) or word.endswith("得到") else "de5"


def _makes_an_adverb(text: str, at: int, word: str) -> bool:
    """地 is a particle between a describing word and a verb, and otherwise means "ground"."""
    if at < 2 or at + 1 == len(text) or _GROUND.match(text, at - 1) or _GROUND.match(text, at):
        return False
    return (
        word == "地" or (len(word) > 2 and word[-1] == "地") or bool(re.match("地[说笑哭看想问走跑过做吃睡听叫]", word))
    )
