"""Labels in words, for think text, questions and prompts. Written by code, so they claim only what is rendered."""

from tonewright.schemas.base import digest
from tonewright.schemas.labels import NO_SOUND

# The value of each attribute that marks nothing. Gender has none.
PLAIN = {
    "emotion": "neutral",
    "age": "adult",
    "rate": "normal",
    "volume": "normal",
    "event": NO_SOUND,
    "scene": NO_SOUND,
}

# English and Mandarin. Events and scenes are open sets, so `None` holds the pattern for any other name.
_HEARD: dict[str, dict[str | None, tuple[str, str]]] = {
    "emotion": {
        "neutral": ("a neutral voice", "平静的语气"),
        "happy": ("a happy voice", "开心的语气"),
        "sad": ("a sad voice", "难过的语气"),
        "angry": ("an angry voice", "生气的语气"),
        "fearful": ("a fearful voice", "害怕的语气"),
        "disgusted": ("a disgusted voice", "厌恶的语气"),
        "surprised": ("a surprised voice", "惊讶的语气"),
        "comforting": ("a comforting voice", "安慰的语气"),
        "sorry": ("a sorry voice", "抱歉的语气"),
    },
    "gender": {"female": ("a female speaker", "女性的声音"), "male": ("a male speaker", "男性的声音")},
    "age": {
        "child": ("a child", "孩子的声音"),
        "adult": ("an adult", "成年人的声音"),
        "old": ("an old person", "老人的声音"),
    },
    "rate": {
        "slow": ("slow speech", "很慢的语速"),
        "normal": ("speech at a normal pace", "正常的语速"),
        "fast": ("fast speech", "很快的语速"),
    },
    "volume": {
        "quiet": ("quiet speech", "很小的音量"),
        "normal": ("speech at a normal volume", "正常的音量"),
        "loud": ("loud speech", "很大的音量"),
    },
    "event": {
        NO_SOUND: ("nothing but words from the speaker", "只有话语的声音"),
        "cough": ("a cough", "咳嗽声"),
        "laugh": ("a laugh", "笑声"),
        "sigh": ("a sigh", "叹气声"),
        "cry": ("crying", "哭声"),
        "sneeze": ("a sneeze", "喷嚏声"),
        "yawn": ("a yawn", "哈欠声"),
        "scream": ("a scream", "尖叫声"),
        "breath": ("audible breathing", "喘气声"),
        "throat_clearing": ("throat clearing", "清嗓子的声音"),
        None: ("the sound of {}", "{}的声音"),
    },
    "scene": {
        NO_SOUND: ("a silent background", "安静的背景"),
        "rain": ("rain in the background", "背景里的雨声"),
        "wind": ("wind in the background", "背景里的风声"),
        "thunderstorm": ("a thunderstorm in the background", "背景里的雷雨声"),
        "sea_waves": ("sea waves in the background", "背景里的海浪声"),
        "traffic": ("traffic in the background", "背景里的车流声"),
        "crowd": ("a crowd in the background", "背景里的人群声"),
        "music": ("music in the background", "背景里的音乐"),
        "dog": ("a dog in the background", "背景里的狗叫声"),
        None: ("the sound of {} in the background", "背景里{}的声音"),
    },
}


def heard(axis: str, label: str, language: str) -> str:
    """A noun phrase, such as "a sad voice"."""
    english, mandarin = _HEARD[axis].get(label) or _HEARD[axis][None]
    return (mandarin if language == "zh" else english).format(label.replace("_", " "))


def listed(phrases: list[str], language: str) -> str:
    comma, conjunction = ("、", "和") if language == "zh" else (", ", " and ")
    return conjunction.join(filter(None, (comma.join(phrases[:-1]), *phrases[-1:])))


def wording_hash(*tables: object) -> str:
    """For a fingerprint, so that a change of these words or of a recipe's own remakes the rows that use them."""
    return digest([list(table.items()) for table in _HEARD.values()], tables)
