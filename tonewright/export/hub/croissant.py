"""Describe a published dataset in Croissant 1.1, with its provenance and the responsible-AI fields."""

from typing import Any

from tonewright.schemas.manifest import Credit, Manifest
from tonewright.store.card.licences import declared_licence, non_commercial

_PARQUET = "application/x-parquet"
_TERMS = (
    *("arrayShape", "citeAs", "column", "containedIn", "equivalentProperty", "extract", "field", "fileProperty"),
    *("fileObject", "fileSet", "format", "includes", "isArray", "isLiveDataset", "jsonPath", "key", "md5"),
    *("parentField", "path", "recordSet", "references", "regex", "repeated", "replace", "samplingRate"),
    *("separator", "source", "subField", "transform"),
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "prov": "http://www.w3.org/ns/prov#",
    "conformsTo": "dct:conformsTo",
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    **{term: {"@id": f"cr:{term}", "@type": "@json"} for term in ("data", "examples")},
    **{term: {"@container": "@language"} for term in ("name", "description")},
    **{term: f"cr:{term}" for term in _TERMS},
}
# Field -> its column, its path within the column, its type and its meaning.
_FIELDS = {
    "id": ("id", None, "sc:Text", "The dialogue's id."),
    "group": ("group", None, "sc:Text", "The same for rows that share a script."),
    "recipe": ("recipe", None, "sc:Text", "The kind of dialogue."),
    "language": ("language", None, "sc:Text", "The language's code."),
    "topic": ("topic", None, "sc:Text", "The topic that the script was written on."),
    "query_text": ("query", "text", "sc:Text", "The words of the user's last turn."),
    "query_emotion": ("query", "emotion", "sc:Text", "The emotion that this turn was to be spoken with."),
    "query_audio": ("query_audio", "bytes", "sc:AudioObject", "This turn's clip, in FLAC."),
    "response_texts": ("responses", "[*].text", "sc:Text", "The words of the assistant's replies."),
    "response_grades": ("responses", "[*].grade", "sc:Integer", "Their grades from 1 to 4, where they have any."),
}
_ACTIVITIES = {
    "llm": "Writing the scripts",
    "judge": "Judging the scripts",
    "tts": "Speaking the lines",
    "asr": "Transcribing the clips to check their words",
    "emotion": "Classifying the clips to check their emotion",
    "witness": "Classifying the clips with an independent model",
}


def croissant(manifest: Manifest, card: str, url: str) -> dict[str, Any]:
    """The JSON-LD for a version in the repository at `url`. Its licence is the one in the card's header."""
    spec, counts = manifest.spec, manifest.counts
    splits = [split for split, rows in counts.splits.items() if rows]
    licence = declared_licence(card)
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.1",
        "name": spec["name"],
        "description": f"{sum(counts.splits.values())} spoken dialogues for training and testing empathetic speech "
        f"language models, with {counts.hours * 60:.1f} minutes of audio. Each row lists the models that made it.",
        "url": url,
        "version": f"{manifest.version}.0.0",
        "datePublished": manifest.created,
        "inLanguage": spec["languages"],
        **({"license": licence} if licence else {}),
        **_responsible_use(manifest),
        "prov:wasDerivedFrom": [_entity(credit) for credit in manifest.credits],
        "prov:wasGeneratedBy": _activities(manifest),
        "distribution": _files(manifest, splits, url),
        "recordSet": [_record_set(manifest, split) for split in splits],
    }


def _files(manifest: Manifest, splits: list[str], url: str) -> list[dict[str, Any]]:
    # For a Git repository, Croissant's own examples give the branch in place of a hash.
    repository = {"contentUrl": url, "encodingFormat": "git+https", "sha256": "main"}
    files: list[dict[str, Any]] = [_node("cr:FileObject", "repository") | repository]
    for split in splits:
        where = {"containedIn": {"@id": "repository"}, "includes": f"data/{split}-*.parquet"}
        files.append(_node("cr:FileSet", f"{split}-shards") | where | {"encodingFormat": _PARQUET})
    for shard in manifest.shards:
        about = {"contentUrl": f"{url}/resolve/main/{shard.path}", "contentSize": f"{shard.bytes} B"}
        files.append(_node("cr:FileObject", shard.path) | about | {"encodingFormat": _PARQUET, "sha256": shard.sha256})
    return files


def _record_set(manifest: Manifest, split: str) -> dict[str, Any]:
    fields = []
    for name, (column, path, kind, meaning) in _FIELDS.items():
        source: dict[str, Any] = {"fileSet": {"@id": f"{split}-shards"}, "extract": {"column": column}}
        source |= {"transform": {"jsonPath": path}} if path else {}
        shape = {"isArray": True, "arrayShape": "-1"} if column == "responses" else {}
        about = {"description": meaning, "dataType": kind, "source": source}
        fields.append(_node("cr:Field", f"split-{split}/{name}") | about | shape)
    held_out = manifest.promises().describe(split) or "nothing"
    description = f"The {manifest.counts.splits[split]} dialogues of the split {split}. Held out: {held_out}."
    return _node("cr:RecordSet", f"split-{split}") | {"description": description, "field": fields}


def _node(kind: str, name: str) -> dict[str, Any]:
    return {"@type": kind, "@id": name, "name": name}


def _entity(credit: Credit) -> dict[str, Any]:
    known = {"name": credit.model, "version": credit.revision, "license": credit.licence}
    about = {key: value for key, value in known.items() if value}
    return {"@type": "prov:Entity", "description": f"Used in the stage {credit.stage}."} | about


def _activities(manifest: Manifest) -> list[dict[str, Any]]:
    agents = {"Building the dataset": [f"Tonewright {manifest.code_version}"]}
    for stage, activity in _ACTIVITIES.items():
        if models := [credit.model for credit in manifest.credits if credit.stage == stage and credit.model]:
            agents[activity] = list(dict.fromkeys(models))
    return [
        {
            "@type": "prov:Activity",
            "name": activity,
            "prov:wasAssociatedWith": [{"@type": "prov:SoftwareAgent", "name": name} for name in names],
        }
        for activity, names in agents.items()
    ]


def _responsible_use(manifest: Manifest) -> dict[str, Any]:
    """Statements that the manifest supports. What only the dataset's makers know is theirs to add."""
    stages = {credit.stage for credit in manifest.credits}
    restricted = non_commercial(manifest)
    limitations = [
        "An emotion label says what the TTS was asked for, or what an imported source stated.",
        "The classifier that checked the labels also filtered the clips, so its agreement is not independent evidence."
        if "emotion" in stages
        else "No classifier checked that the clips sound like their emotion labels.",
        "Scores on synthetic speech overstate those on people's speech.",
        *([f"Some ingredients forbid commercial use: {'; '.join(restricted)}."] if restricted else []),
    ]
    personal = [
        "Some rows were imported, and may hold the words and voices of real people. See their source's terms."
        if "import" in stages
        else "Language models wrote the scripts, and the people in them are invented.",
        "A synthetic voice may be cloned from, or resemble, a real speaker's.",
        "Turns may be labelled with emotion, gender and age, and may speak of health, money or relationships.",
    ]
    rejected = sum(manifest.counts.rejected.values())
    return {
        "rai:hasSyntheticData": bool(stages & {"llm", "tts"}),
        "rai:dataCollection": "Each row's `provenance` column lists the source, models, prompts and seeds behind it.",
        "rai:dataPreprocessingProtocol": f"{rejected} drafts or rows were rejected or dropped, and are not published.",
        "rai:dataAnnotationProtocol": "Labels are set before a line is spoken. Grades come from the model that wrote "
        "the reply, or from an imported source. The `*_verified` fields say where another model agreed.",
        "rai:dataLimitations": " ".join(limitations),
        "rai:dataBiases": f"The data has only the languages {', '.join(manifest.spec['languages'])}, and only the "
        "accents, voices and ways of showing emotion of its sources. Replies reflect their writers' idea of empathy.",
        "rai:personalSensitiveInformation": " ".join(personal),
        "rai:dataUseCases": "Training and testing speech language models that respond to how a person sounds. "
        "It has not been validated for clinical use, or for inferring real people's emotions.",
        "rai:dataSocialImpact": "It can make spoken assistants more considerate. A model that sounds caring can also "
        "invite misplaced trust, and emotion recognition can be misused to watch or manipulate people.",
    }
