"""The keys of a language's YAML files."""

from tonewright.schemas.base import Strict
from tonewright.schemas.cues import Paces


class Wording(Strict):
    """The phrases that recipes write in one language, and the words that they look for in it. `en.yaml` shows one."""

    sample: str  # a plain sentence, which `doctor` has each engine speak
    paces: Paces  # what the `rate` labels mean, unless the spec says otherwise
    max_reply_characters: int  # of a reply in the `control` recipe
    borrows_from: tuple[str, ...] = ()  # languages that its speakers mix in, whose words are looked for too
    full_stop: str
    comma: str
    conjunction: str
    heard: dict[str, dict[str | None, str]]  # a noun phrase by axis and label; `null` is for any other sound
    think: tuple[str, str, str]  # the `cued` recipe's reasoning: the user's words, the cues, and the plan
    flat_voice: str  # why a `graded` reply with the best words but no emotion ranks lower
    questions: dict[str, str]  # the `contrast` recipe's, by axis, and one on the situation
    requests: tuple[str, ...]  # ways to ask for a delivery; {} is a phrase of `heard`
    request_pattern: str  # a regular expression that finds such a request; {} is one of `emotion_names`
    emotion_names: dict[str, str]
    giveaways: dict[str, str]  # by axis, a regular expression for words that reveal what only the sound should
    topics: dict[str, str]  # each built-in topic, by its English name


class BriefWording(Strict):
    """What situations are drawn from in one language, and how a brief describes each draw. `en_briefs.yaml` shows one.

    The keys of its mappings are stored in rows, and are the same in every language.
    """

    units_per_word: float  # how many of the language's units say as much as one English word
    adults: tuple[str, ...]
    children: tuple[str, ...]
    anyone: str  # for a line that both a child and an adult will say
    traits: tuple[str, ...]
    persona: str  # joins {who}, from the three above, to a {trait}
    angles: tuple[str, ...]  # what makes a situation specific
    manners: dict[str, str]
    purposes: dict[str, str]
    feelings: dict[str, dict[str, str]]  # by vocal emotion
    openness: dict[str, str]  # how far the words show the feeling
    calm_openness: dict[str, str]  # the same, for a neutral voice
    tactics: dict[str, str]  # what a reply does, well or badly
    misheard: dict[str, str]  # fills the {} of the tactic `mishear`
    openings: dict[str, str]
    flat_voice: str  # the rationale of a `graded` reply that has the best words but no emotion
