"""Written forms: the parts of a text that are not read as they are spelled, such as "7:30" or "Dr."."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

_LETTER = re.compile(r".[\u0300-\u036f\u3099\u309a\uff9e\uff9f]*", re.DOTALL)  # with its combining marks
_NAME_EDGE = r"[A-Za-z0-9À-ÖØ-öø-ž]"


@dataclass(frozen=True)
class WrittenForm:
    """A span of text, and the right ways to say it. A speech engine is given the first."""

    start: int
    end: int
    readings: tuple[str, ...]
    is_clear: bool = True  # False where the readings differ in meaning, as for "3/4", a date or a fraction


class Unclear(list[str]):
    """Readings among which the context does not decide."""


# A pattern, and the readings of one match. No readings leave the match to later rules.
Rule = tuple[re.Pattern[str], Callable[[re.Match[str]], Sequence[str]]]


def find_forms(text: str, rules: Iterable[Rule], known: Sequence[WrittenForm] = ()) -> list[WrittenForm]:
    """Apply the rules in order. A match that overlaps an earlier form is skipped."""
    forms, taken = list(known), {at for form in known for at in range(form.start, form.end)}
    for pattern, read in rules:
        for match in pattern.finditer(text):
            if taken.isdisjoint(span := range(*match.span())) and (readings := read(match)):
                forms.append(WrittenForm(*match.span(), (*dict.fromkeys(readings),), not isinstance(readings, Unclear)))
                taken.update(span)
    return sorted(forms, key=lambda form: form.start)


def pronunciation_rules(pronunciations: Mapping[str, str]) -> list[Rule]:
    """Rules for the spec's `pronunciations`, the longest name first. A possessive ending stays with its name."""

    def rule(name: str) -> Rule:
        return _name_pattern(name), lambda match: [pronunciations[name] + match[1], match[0]]

    return [rule(name) for name in sorted(pronunciations, key=len, reverse=True)]


def pronunciations_in(text: str, pronunciations: Mapping[str, str]) -> dict[str, str]:
    """The entries that a text uses."""
    plain = folded(text)[0]
    return {name: sound for name, sound in pronunciations.items() if _name_pattern(name).search(plain)}


def folded(text: str) -> tuple[str, Sequence[int]]:
    """The text in NFKC, with straight apostrophes and no invisible characters, and where each character came from.

    The positions have one more entry, the text's length.
    """
    if text.isascii():
        return text, range(len(text) + 1)
    letters, positions = [], []
    for match in _LETTER.finditer(text):
        letter = match[0] if match[0] in "²³" else unicodedata.normalize("NFKC", match[0].replace("´", "'"))
        letter = "" if unicodedata.category(letter[0]) == "Cf" else letter
        letter = " " + letter.replace("⁄", "/") if "⁄" in letter[1:] else letter  # or 1½ would be 11/2
        letters.append(letter)
        positions += [match.start()] * len(letter)
    return re.sub("[’‘ʼ]", "'", "".join(letters)), [*positions, len(text)]


def before(match: re.Match[str], pattern: str) -> bool:
    """Whether the text just before a match ends with a pattern, in any letter case."""
    return bool(re.search(f"(?:{pattern})$", match.string[max(0, match.start() - 60) : match.start()], re.IGNORECASE))


def after(match: re.Match[str], pattern: str) -> bool:
    """Whether the text just after a match starts with a pattern, in any letter case."""
    return bool(re.match(pattern, match.string[match.end() : match.end() + 60], re.IGNORECASE))


def _name_pattern(name: str) -> re.Pattern[str]:
    """A name in lower case matches in any case. "Will" matches only so, or in capitals, and leaves "will" alone."""
    name = folded(name)[0]
    spellings = f"(?i:{re.escape(name)})" if name.islower() else f"{re.escape(name)}|{re.escape(name.upper())}"
    start, end = (re.match(_NAME_EDGE, letter) for letter in (name[0], name[-1]))
    return re.compile(f"{f'(?<!{_NAME_EDGE})' * bool(start)}(?:{spellings})((?:'s)?){f'(?!{_NAME_EDGE})' * bool(end)}")
