"""The built-in prompts, and those of a user's folder, by name and version."""

import json
from pathlib import Path

from tonewright.errors import BadInput
from tonewright.files.paths import files_in
from tonewright.languages.registry import ENGLISH, LANGUAGES
from tonewright.prompts.template import Prompt
from tonewright.schemas.base import suggest

BUILT_IN = Path(__file__).parent / "templates"
LOCK = Path(__file__).parent / "prompts.lock"


class Library:
    """The prompts that a spec can name: the built-in ones, and those in the user's `folder`."""

    def __init__(self, folder: Path | None = None, stored: Path | None = None) -> None:
        """`stored` has a dataset's copies of its prompts, which count only where no other has their id."""
        self._prompts = _read(BUILT_IN)
        self._add_own(folder)
        self._prompts = (_read(stored) if stored and stored.is_dir() else {}) | self._prompts

    def _add_own(self, folder: Path | None) -> None:
        if folder is None:
            return
        if not (own := _read(folder)):
            raise BadInput(f"{folder} is not a folder with name@version.jinja files in it.")
        for name, prompt in own.items():
            if self._prompts.setdefault(name, prompt).sha256 != prompt.sha256:
                raise BadInput(f"{prompt.path} differs from the released {name}. Give it a name or version of its own.")

    def all(self) -> list[Prompt]:
        return sorted(self._prompts.values(), key=lambda prompt: (prompt.name, prompt.version))

    def get(self, reference: str) -> Prompt:
        """`name@version`, or a bare name for its newest version."""
        for prompt in reversed(self.all()):
            if reference in (prompt.id, prompt.name):
                return prompt
        raise BadInput(f"unknown prompt '{reference}'; {suggest(reference, self._prompts)}")

    def in_language(self, prompt: Prompt, language: str) -> Prompt:
        """The prompt's translation, such as `graded-zh@2`, or else the prompt itself. See `check_language`."""
        return self._prompts.get(f"{prompt.name}-{language}@{prompt.version}", prompt)


def check_language(prompt: Prompt, language: str) -> None:
    """Refuse a built-in prompt that is written for another language. A user's own is given `language` to go by."""
    written_for = next((one for one in LANGUAGES if prompt.name.endswith(f"-{one.code}")), ENGLISH).code
    if prompt.path.parent == BUILT_IN and written_for != language:
        wanted = f"{prompt.name}-{language}@{prompt.version}.jinja"
        raise BadInput(
            f"{prompt.id} writes '{written_for}' and has no version in '{language}'. "
            f"Name another prompt, or put {wanted} in `prompts.folder`."
        )


def lock_faults(folder: Path = BUILT_IN) -> list[str]:
    """How the templates differ from the lock. A released version is never edited or removed."""
    locked: dict[str, str] = json.loads(LOCK.read_text())
    found = {name: prompt.sha256 for name, prompt in _read(folder).items()}
    return [
        *(f"{name} was released and is missing" for name in locked if name not in found),
        *(
            f"{name} was edited; add a new version instead"
            for name in locked
            if found.get(name, locked[name]) != locked[name]
        ),
        *(
            f'{name} is not locked; add "{name}": "{found[name]}" to {LOCK.name}'
            for name in found
            if name not in locked
        ),
    ]


def _read(folder: Path) -> dict[str, Prompt]:
    prompts = (Prompt(path) for path in files_in(folder, ".jinja"))
    return {prompt.id: prompt for prompt in prompts}
