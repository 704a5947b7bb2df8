"""The Arrow schema and the `datasets` features of a shard, both read off the row classes."""

import json
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import pyarrow as pa
from pydantic import BaseModel

from tonewright.schemas.dialogue import Audio, AudioColumns, Dialogue

_SCALARS = {str: "string", int: "int64", float: "float64", bool: "bool", bytes: "binary"}
# Decoding in `datasets` needs torch, so by default it hands over the FLAC bytes.
_AUDIO_FEATURE = {"_type": "Audio", "decode": False}


@cache
def arrow_schema(row: type[Dialogue]) -> pa.Schema:
    columns = _fields(row) | _fields(AudioColumns)
    features = {name: _feature(annotation) for name, annotation in columns.items()}
    return pa.schema(
        [(name, _arrow_type(annotation)) for name, annotation in columns.items()],
        metadata={"huggingface": json.dumps({"info": {"features": features}})},
    )


def _fields(model: type[BaseModel]) -> dict[str, Any]:
    return {name: field.annotation for name, field in model.model_fields.items()}


def _plain(annotation: Any) -> Any:
    """Without `| None`, as every column may be null, and with a choice of words as a string."""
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


def _feature(annotation: Any) -> dict[str, Any]:
    kind = _plain(annotation)
    if kind is Audio:
        return _AUDIO_FEATURE
    if get_origin(kind) is list:
        return {"_type": "List", "feature": _feature(get_args(kind)[0])}
    if kind in _SCALARS:
        return {"_type": "Value", "dtype": _SCALARS[kind]}
    return {name: _feature(member) for name, member in _fields(kind).items()}
