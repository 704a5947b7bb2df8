"""The Arrow schema and the Hugging Face `datasets` features of a shard, derived from the row classes.

To add a column, or a field of a turn or a step, declare it in `dialogue.py` with a default of None. Published shards
are not rewritten, and read it as null. Never rename or remove a field, or change its type.
"""

import json
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import pyarrow as pa
from pydantic import BaseModel

from tonewright.schemas.dialogue import Audio, AudioColumns, Dialogue

_SCALARS = {str: "string", int: "int64", float: "float64", bool: "bool", bytes: "binary"}
_AUDIO_OPTIONS = {"decode": False}  # decoding in `datasets` needs torch, so it hands over the FLAC bytes


@cache
def arrow_schema(row: type[Dialogue]) -> pa.Schema:
    """The schema of a new shard, with the features in its metadata for those who load it without the card."""
    columns = _fields(row) | _fields(AudioColumns)
    features = {name: _feature(annotation) for name, annotation in columns.items()}
    return pa.schema(
        [(name, _arrow_type(annotation)) for name, annotation in columns.items()],
        metadata={"huggingface": json.dumps({"info": {"features": features}})},
    )


def card_features() -> list[dict[str, Any]]:
    """The features for the dataset card. `datasets` prefers them to a shard's, and fills absent fields with null."""
    return _card_fields(_fields(Dialogue) | _fields(AudioColumns))


def _fields(model: type[BaseModel]) -> dict[str, Any]:
    return {name: field.annotation for name, field in model.model_fields.items()}


def _plain(annotation: Any) -> Any:
    """The annotation without `| None`, since every column may be null. A Literal becomes a string."""
    if get_origin(annotation) in (Union, UnionType):
        (annotation,) = (member for member in get_args(annotation) if member is not NoneType)
    return str if get_origin(annotation) is Literal else annotation


def _arrow_type(annotation: Any) -> pa.DataType:
    kind = _plain(annotation)
    if get_origin(kind) is list:
        return pa.list_(_arrow_type(get_args(kind)[0]))
    if kind in _SCALARS:
        return pa.type_for_alias(_SCALARS[kind])
    return pa.struct([(name, _arrow_type(member)) for name, member in _fields(kind).items()])


def _feature(annotation: Any) -> Any:
    kind = _plain(annotation)
    if kind is Audio:
        return {"_type": "Audio"} | _AUDIO_OPTIONS
    if get_origin(kind) is list:
        return [_feature(get_args(kind)[0])]  # `datasets` 3 does not know the newer spelling, `List`
    if kind in _SCALARS:
        return {"_type": "Value", "dtype": _SCALARS[kind]}
    return {name: _feature(member) for name, member in _fields(kind).items()}


def _card_fields(fields: dict[str, Any]) -> list[dict[str, Any]]:
    return [{"name": name} | _card_feature(annotation) for name, annotation in fields.items()]


def _card_feature(annotation: Any) -> dict[str, Any]:
    kind = _plain(annotation)
    if kind is Audio:
        return {"dtype": {"audio": _AUDIO_OPTIONS}}
    if get_origin(kind) is list:
        return {"list": _card_feature(get_args(kind)[0])}
    return {"dtype": _SCALARS[kind]} if kind in _SCALARS else {"struct": _card_fields(_fields(kind))}
