"""Find the files that a user's table or folder names, as any system spells them."""

import os
from pathlib import Path


def listed_path(folder: Path, name: str) -> Path:
    """Resolve a name from a user's table. Backslashes are separators, unless a file has that very name."""
    exists = os.path.exists(folder / name)  # noqa: PTH110  (Path's raises on a long name)
    return folder / (name if exists else name.replace("\\", "/"))


def files_in(folder: Path, *suffixes: str, below: bool = False) -> list[Path]:
    """List the files with these suffixes, in any letter case, in name order and without hidden ones."""
    return sorted(
        path
        for path in folder.glob("**/*" if below else "*")
        if path.suffix.lower() in suffixes and not any(part[0] == "." for part in path.relative_to(folder).parts)
    )
