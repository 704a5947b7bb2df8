"""EmoS's reward, and parsing a grade from a judge's text. Trainers import this, so it imports nothing heavy."""

import math
import re

from tonewright.evaluate.protocols.answers import final_answer

GRADES = (1, 2, 3, 4)
_NUMBER = r"(?<![0-9A-Za-z.])-?[0-9]+(?:\.[0-9]+)?"
_SCALE = re.compile(r"(?:/|out of)\s*4(?![0-9])|(?<![0-9])1\s*(?:-|–|to)\s*4(?![0-9])", re.IGNORECASE)
_HEDGE = r"(?: *(?:or|to|[-–/或到]) *([0-9]+))?"  # on one line, as a dash on the next begins a list
_NAMED = re.compile(
    rf"(?:grade|score|rating|answer|评分|等级)(?:\s+(?:is|of)|为|是)?[\s\"':=：]*({_NUMBER}){_HEDGE}", re.I
)


def reward(predicted: float, true: float) -> float:
    distance = abs(predicted - true)
    return 2 * math.exp(-2 * distance) if distance < 3 else 0.0


def grade_in(text: str) -> int | None:
    """Return the number that a text calls a grade, or else its only number; None if it hedges or has none."""
    said = _SCALE.sub(" ", final_answer(text))
    named = [number for found in _NAMED.findall(said) for number in found if number]
    numbers = set(map(float, named or re.findall(_NUMBER, said)))
    return int(numbers.pop()) if len(numbers) == 1 and numbers <= set(GRADES) else None
