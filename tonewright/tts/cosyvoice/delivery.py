"""How CosyVoice is asked for each emotion and event, take by take."""

from dataclasses import dataclass

from tonewright.schemas.base import digest
from tonewright.tts.base import Line
from tonewright.tts.voice_bank.bank import Speaker
from tonewright.tts.voice_bank.files import Reference

# Short and fixed, because long or free wording gets read aloud. They are mostly Chinese for any text, as
# the makers' own are. Each emotion has a wording for the first take, then the same at other strengths.
_INSTRUCTIONS = {
    2: {
        "neutral": ("",),
        "happy": ("用开心的语气说", "用非常开心的语气说", "用有点开心的语气说"),
        "sad": ("用伤心的语气说", "用非常伤心的语气说", "用有点伤心的语气说"),
        "angry": ("用生气的语气说", "用非常生气的语气说", "用有点生气的语气说"),
        "surprised": ("用惊讶的语气说", "用非常惊讶的语气说", "用有点惊讶的语气说"),
        "fearful": ("用恐惧的情感表达", "用非常恐惧的情感表达", "用有点恐惧的情感表达"),
        "disgusted": ("用恶心的情感表达", "用非常恶心的情感表达", "用有点恶心的情感表达"),
        "comforting": ("用温柔的语气说", "用非常温柔的语气说", "用有点温柔的语气说"),
        "sorry": ("用抱歉的语气说", "用非常抱歉的语气说", "用有点抱歉的语气说"),
    },
    3: {
        "neutral": ("",),
        "happy": ("请非常开心地说一句话。", "请极其开心地说一句话。", "请开心地说一句话。"),
        "sad": ("请非常伤心地说一句话。", "请极其伤心地说一句话。", "请伤心地说一句话。"),
        "angry": ("请非常生气地说一句话。", "请极其生气地说一句话。", "请生气地说一句话。"),
        "comforting": ("Please say a sentence in a very soft voice.", "Please say a sentence in a soft voice."),
        "sorry": ("请非常抱歉地说一句话。", "请极其抱歉地说一句话。", "请抱歉地说一句话。"),
    },
}
_SPEEDS = (1.0, 0.95, 1.05)  # once the wordings have all been tried
EVENT_TOKENS = {"breath": "[breath]", "cough": "[cough]", "laugh": "[laughter]", "sigh": "[sigh]"}


@dataclass(frozen=True)
class Delivery:
    """What CosyVoice is given for one take, besides the text and the seed."""

    reference: Reference
    transcript: str  # given to copy the reference's delivery as well as its timbre
    instruction: str
    speed: float


def table_version(version: int) -> str:
    """Hash a version's instructions for journal keys and rows. Editing them remakes that version's speech."""
    return digest(_INSTRUCTIONS[version], _SPEEDS, EVENT_TOKENS)[:16]


def instructed_emotions(version: int | None) -> set[str]:
    """Return the emotions that a version has instructions for, or that both have if it is unknown."""
    return set(_INSTRUCTIONS[version]) if version else set(_INSTRUCTIONS[2]) & set(_INSTRUCTIONS[3])


def deliver(line: Line, speaker: Speaker, version: int) -> Delivery | None:
    """Choose the speaker's own clip of the emotion, then each instruction in turn. None if there is neither."""
    emotion = line.emotion or "neutral"
    own = speaker.clips(emotion, line.language)
    clips = own or speaker.clips("neutral", line.language)
    reference = clips[(line.take - 1) % len(clips)]
    ways = [(reference.text, "")] if own and reference.text else []
    ways += [("", instruction) for instruction in _INSTRUCTIONS[version].get(emotion, ())]
    if not ways:
        return None
    lap, position = divmod(line.take - 1, len(ways))
    return Delivery(reference, *ways[position], speed=_SPEEDS[lap % len(_SPEEDS)])
