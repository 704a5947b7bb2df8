"""Who speaks: the spec's `personas`, or the built-in ones. A persona never contradicts the speaker's gender or age."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from tonewright.errors import BadInput
from tonewright.files.table import NoSuchColumn, read_list, read_table
from tonewright.languages.wording import BriefWording
from tonewright.recipes.common.draws import Draws
from tonewright.schemas.labels import VOICE_AXES
from tonewright.schemas.personas import Persona
from tonewright.schemas.slot import Slot

Speaker = tuple[str | None, str | None]  # gender and age, where known


def read_personas(given: list[Persona] | Path | None) -> list[Persona]:
    """The spec's personas, each once. The list is empty if the spec leaves them to the built-in ones."""
    personas = list(dict.fromkeys(_in_file(given) if isinstance(given, Path) else given or []))
    if given is not None and not personas:
        raise BadInput("there is no persona here; write one a line")
    return personas


def speakers_of(slot: Slot) -> frozenset[Speaker]:
    """The gender and age of each voice that will say the user's words, or else what the labels ask for."""
    gender, age = slot.labels.get("gender"), slot.labels.get("age")
    return frozenset((voice.gender or gender, voice.age or age) for voice in slot.user_voices)


def fits(persona: Persona, speakers: frozenset[Speaker]) -> bool:
    """Whether all of these speakers could be this persona. One that states no age is not a child."""
    ages = (persona.age,) if persona.age else ("adult", "old")
    return all(
        (age in ages if age else persona.age != "child") and (not gender or persona.gender in (None, gender))
        for gender, age in speakers
    )


def age_group(speakers: frozenset[Speaker]) -> str:
    """`child`, `adult` or `mixed`. Old speakers share the adults' personas, so that the words do not tell their age."""
    groups = {"child" if age == "child" else "adult" for _, age in speakers}
    return groups.pop() if len(groups) == 1 else "mixed"


def built_in_persona(wording: BriefWording, speakers: frozenset[Speaker], draws: Draws) -> str:
    roles: Sequence[str] = {"child": wording.children, "adult": wording.adults}.get(
        age_group(speakers), [wording.anyone]
    )
    return wording.persona.format(who=draws.pick("role", roles), trait=draws.pick("trait", wording.traits))


def _in_file(path: Path) -> list[Persona]:
    try:
        if path.suffix.lower() in (".csv", ".tsv", ".jsonl"):
            with suppress(NoSuchColumn):
                rows = read_table(path, "persona", "personas")
                return [_persona(row.cells, f"{path}, line {row.line}") for row in rows]
        lines = read_list(path, "persona", max_mb=16)
        return [_persona({"persona": line}, str(path)) for line in lines if line.strip()]
    except BadInput as error:
        raise BadInput(f"{error} `personas` takes a file, or a list in brackets.") from None


def _persona(cells: dict[str, str], place: str) -> Persona:
    text = cells.get("persona") or cells["personas"]
    try:
        return Persona.model_validate({"persona": text} | {axis: cells.get(axis) for axis in VOICE_AXES})
    except ValidationError as error:
        first = error.errors()[0]
        raise BadInput(f"{place}, `{first['loc'][0]}`: {first['msg'].removeprefix('Value error, ')}.") from None
