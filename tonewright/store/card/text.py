"""The dataset card, `README.md`. Its YAML header gives `datasets.load_dataset` the files and the columns."""

import json
import re
from collections.abc import Sequence

from tonewright.schemas.arrow import card_features
from tonewright.schemas.manifest import Manifest
from tonewright.store.card.licences import UNKNOWN, non_commercial

_ROWS = """\
A row is one dialogue: the earlier turns (`history`), the user's last turn (`query`) and the assistant's alternative
replies to it (`responses`). Their clips are FLAC, in `history_audio`, `query_audio` and `response_audio`.
What a split holds out, such as its LLM or its voices, is not used by the other splits."""
_LABELS = """\
- `emotion` is the emotion that the TTS was asked for. `heard_emotion` is what an emotion classifier heard in the clip.
- `emotion_verified` is true where the two agree, and null where no classifier could check the label.
  The same classifier filtered the clips, so its agreement is not independent evidence.
- `grade` ranks a reply from 1 (worst) to 4 (best). The LLM that wrote the reply gave the grade and its `rationale`.
  `grade_verified` says whether a judge LLM gave the same grade, and is null where no judge graded the reply.
- `transcript` comes from a speech recogniser that was not shown the text. `error_rate` is its word error rate
  against the text, or its character error rate in Chinese.
- `provenance` lists every model, prompt, seed and take behind a row.
- A field that was added to the format after a row was published is null in that row."""
_HEARD = """\
## Emotion recognition on the kept clips

The table gives the share of clips that each classifier heard as their label. The filter decided which clips were kept.
The independent classifier (`witness_emotion`), if there was one, rejected nothing. A much lower figure from it suggests
that the clips only fit the filter. A blank means that the classifier was not used or does not know the label."""
_REJECTED = (
    "## Rejected scripts\n\nA script that failed a check is in no split. "
    "It is under `rejects/`, with the reason, in the folder where the dataset was built."
)
_PARTLY_IMPORTED = (
    "Turns with an `import` step in `provenance` came, with their labels, from the source named there. "
    "Models made the rest."
)


def dataset_card(manifest: Manifest) -> str:
    """The card of one version, as Markdown."""
    spec, counts = manifest.spec, manifest.counts
    filled = [split for split, rows in counts.splits.items() if rows]  # `datasets` refuses a split without files
    # Files are listed by name: behind a glob, `datasets` serves a rebuilt dataset's old rows from its cache.
    files = [
        {"split": split, "path": [shard.path for shard in manifest.shards if shard.split == split]} for split in filled
    ]
    written_in = [language for split in manifest.sizes for language in manifest.values_of(split, "languages")]
    header = {
        "pretty_name": spec["name"],
        "language": list(dict.fromkeys([*spec["languages"], *written_in])),
        "tags": ["audio", "speech", "empathy", "synthetic", "tonewright"],
        "configs": [{"config_name": "default", "data_files": files}],
        "dataset_info": {"features": card_features()},
        "license": spec.get("license") or UNKNOWN,
    }
    splits = [
        [name, counts.splits.get(name, 0), *_makers(manifest, name), manifest.promises().describe(name) or "none"]
        for name, split in spec["splits"].items()
    ]
    is_imported = any(split.get("source") for split in spec["splits"].values())
    heard = [[name, h.clips, _share(h.gate, h.clips), _share(h.witness, h.clips)] for name, h in counts.heard.items()]
    credits = [[c.stage, c.model, (c.revision or "")[:16], c.licence or "not stated"] for c in manifest.credits]
    parts = [
        "\n".join(["---", *(f"{key}: {json.dumps(value)}" for key, value in header.items()), "---"]),
        f"# {_literal(spec['name'])}",
        f"{sum(counts.splits.values())} spoken dialogues, {counts.hours * 60:.1f} minutes of audio. "
        f"Version {manifest.version}, built {manifest.created} by Tonewright {manifest.code_version}. "
        + (_PARTLY_IMPORTED if is_imported else "Models wrote, spoke and labelled all of it."),
        *_commercial_warning(manifest),
        _table(["Split", "Dialogues", "LLMs", "TTS", "Held out"], splits),
        _ROWS,
        '```python\nfrom datasets import load_dataset\n\nrow = load_dataset("path/to/this/folder")'
        f'["{next(iter(filled), "train")}"][0]\nrow["query"]["text"], row["query_audio"]["bytes"]  # FLAC\n```',
        f"## What the labels mean\n\n{_LABELS}",
        *([_HEARD, _table(["Emotion", "Clips", "Filter", "Independent classifier"], heard)] if heard else []),
        _REJECTED,
        _table(["Reason", "Count"], [list(pair) for pair in counts.rejected.items()]) if counts.rejected else "None.",
        "## Models, voices, sounds and licences",
        _table(["Stage", "Model", "Revision", "Licence"], credits),
        "Where a licence is not stated, the build was not told it. Check that model's or source's terms before use.",
    ]
    return "\n\n".join(parts) + "\n"


def _commercial_warning(manifest: Manifest) -> list[str]:
    if not (restricted := non_commercial(manifest)):
        return []
    return [
        "**Non-commercial ingredients.** The licences of these forbid commercial use, which may bind this dataset "
        f"whatever its own licence says: {_literal('; '.join(restricted))}."
    ]


def _makers(manifest: Manifest, name: str) -> list[str]:
    """The LLMs and TTS engines of all the settings that the split's rows were made under."""
    split = manifest.spec["splits"][name]
    llms, tts = (
        ", ".join(manifest.values_of(name, f"splits.{name}.{key}") or split[key]) or "none" for key in ("llms", "tts")
    )
    # An imported split may never have called the generators that its spec names.
    return ["imported", "imported"] if split.get("source") else [llms, tts]


def _share(count: int | None, clips: int) -> str:
    return "" if count is None else f"{count / clips:.0%}"


def _table(head: list[str], rows: Sequence[Sequence[object]]) -> str:
    lines = [head, ["---"] * len(head), *([_literal(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _literal(value: object) -> str:
    """Escape a value so that Markdown shows it as plain text on one line."""
    return re.sub(r"([\\`*\[\]<>|&]|\b_|_\b)", r"\\\1", " ".join(str(value).split()))
