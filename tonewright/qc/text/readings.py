"""Make a script and its transcript agree wherever they sound the same, so that only audible differences are left."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby, product
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from tonewright.languages.base import Language, Phrase

_MOST_PHRASES = 1000  # in a longer text every phrase gets its usual reading, since the search is quadratic
_LONGEST_STRETCH = 12  # tokens; more errors in a row than this are no matter of spelling
_GROUPS = sorted(product((1, 2, 3), repeat=2), key=sum)  # how many tokens of each side may make one sound


class Token(NamedTuple):
    """A word, or a Chinese character, and the phrase that it is read from."""

    text: str
    phrase: Phrase


def closest_readings(
    script: Sequence[Phrase], transcript: Sequence[Phrase], rules: Language
) -> tuple[list[Token], list[Token]]:
    """Choose a reading for each phrase of both texts, one phrase at a time, so as to leave the fewest differences."""
    sides = _with_optional_fillers(script, transcript)
    chosen = [[phrase.readings[0] for phrase in side] for side in sides]

    def words(side: int) -> list[str]:
        return [token for reading in chosen[side] for token in reading]

    def distance() -> int:
        return Levenshtein.distance(*([rules.sound(token) for token in words(side)] for side in (0, 1)))

    if words(0) != words(1) and len(script) + len(transcript) <= _MOST_PHRASES:
        least = distance()
        for side in (1, 0, 1):  # the transcript first, since the script's usual reading is what an engine was given
            for at, phrase in enumerate(sides[side]):
                for reading in phrase.readings if least and len(phrase.readings) > 1 else ():
                    kept, chosen[side][at] = chosen[side][at], reading
                    if words(0) and (found := distance()) < least:
                        least = found
                    else:
                        chosen[side][at] = kept
    wanted, heard = (
        [Token(token, phrase) for phrase, reading in zip(*side, strict=True) for token in reading]
        for side in zip(sides, chosen, strict=True)
    )
    return wanted, heard


def respelled(
    wanted: list[Token], heard: list[Token], rules: Language, is_name: Callable[[Token], bool]
) -> list[Token]:
    """The transcript's tokens, in the script's spelling wherever they sound like the script's."""
    result: list[Token] = []
    steps = Levenshtein.opcodes(*([rules.sound(token.text) for token in side] for side in (wanted, heard)))
    for is_equal, group in groupby(steps, lambda step: step.tag == "equal"):
        first, last = (stretch := list(group))[0], stretch[-1]
        ours, theirs = wanted[first.src_start : last.src_end], heard[first.dest_start : last.dest_end]
        if is_equal:
            result += [Token(one.text, other.phrase) for one, other in zip(ours, theirs, strict=True)]
        else:
            is_short = max(len(ours), len(theirs)) <= _LONGEST_STRETCH
            result += _regrouped(ours, theirs, rules, is_name) if is_short else theirs
    return result


def _regrouped(
    ours: list[Token], theirs: list[Token], rules: Language, is_name: Callable[[Token], bool]
) -> list[Token]:
    """Respell the groups of words that are one sound cut in two ways, as "at eight" and "a date", from the left."""
    for start, at, (count, heard_count) in product(range(len(ours)), range(len(theirs)), _GROUPS):
        one, other = ours[start : start + count], theirs[at : at + heard_count]
        if (len(one), len(other)) != (count, heard_count):
            continue
        if rules.sound_alike([t.text for t in one], [t.text for t in other], all(map(is_name, one))):
            place = replace(other[0].phrase, end=other[-1].phrase.end)
            rest = _regrouped(ours[start + count :], theirs[at + heard_count :], rules, is_name)
            return [*theirs[:at], *(Token(token.text, place) for token in one), *rest]
    return theirs


def _with_optional_fillers(script: Sequence[Phrase], transcript: Sequence[Phrase]) -> list[list[Phrase]]:
    """Recognisers leave out an "um", and may write one for a breath. More than one that the script lacks are errors."""

    def optional(phrases: Sequence[Phrase]) -> list[Phrase]:
        return [replace(one, readings=(*one.readings, ())) if one.is_filler else one for one in phrases]

    surplus = sum(phrase.is_filler for phrase in transcript) - sum(phrase.is_filler for phrase in script)
    return [optional(script), optional(transcript) if surplus <= 1 else list(transcript)]
