"""A spec and a dataset in a temporary folder, driven as a user would."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tonewright import api
from tonewright.schemas.labels import EMOTIONS

COMMAND = str(Path(sys.executable).with_name("tonewright"))
NO_CALLS = {"llm": 0, "tts": 0, "asr": 0}
VOICES = [{"name": f"{gender[0]}{n}", "gender": gender} for gender in ("female", "male") for n in range(3)]


class Project:
    def __init__(self, folder, url):
        self.folder, self.out = folder, folder / "dataset"
        self.endpoint = {"kind": "openai", "base_url": url, "retries": 0}
        self.spec = {
            "llms": {"writer": self.endpoint | {"model": "deepseek-flash"}},
            "tts": {
                "speaker": self.endpoint | {"model": "qwen3-tts", "voices": list(VOICES), "emotions": list(EMOTIONS)}
            },
            "splits": {"train": {"size": 4}},
            "qc": {"asr": self.endpoint | {"model": "whisper-1"}, "emotion": "none", "max_similarity": None},
        }
        self.llm, self.tts, self.qc = self.spec["llms"]["writer"], self.spec["tts"]["speaker"], self.spec["qc"]

    def hold_everything_out(self):
        """A test split with an LLM, a TTS, voices, prompts and topics of its own."""
        self.spec["llms"]["other"] = self.llm | {"model": "Qwen/Qwen3-32B"}
        self.spec["tts"]["other"] = self.tts | {"model": "cosyvoice3"}
        self.spec["splits"] = {
            "train": {"size": 4, "llms": "writer", "tts": "speaker"},
            "test": {
                "size": 4,
                "llms": "other",
                "tts": "other",
                "held_out": ["llm", "tts", "voice", "prompt", "topic"],
            },
        }

    def save(self, **sizes):
        for split, size in sizes.items():
            self.spec["splits"].setdefault(split, {})["size"] = size
        path = self.folder / "spec.yaml"
        path.write_text(json.dumps(self.spec, indent=1))
        return path

    def build(self, until=None, remake=(), **sizes):
        return api.build(self.save(**sizes), self.out, until=until, remake=remake)

    def manifest(self):
        return json.loads((self.out / "manifest.json").read_text())

    def rows(self, kind="shards"):
        return [row for shard in self.manifest()[kind] for row in pq.read_table(self.out / shard["path"]).to_pylist()]


def turns(row):
    return [row["query"], *row["responses"]]


def clips(row):
    return [row["query_audio"], *row["response_audio"]]


def run(*arguments, **options):
    return subprocess.run([COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=900, **options)


def closed_port_url():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"http://127.0.0.1:{listener.getsockname()[1]}/v1"


def shared_data(name):
    """Public recordings that are kept beside the repository, not in it."""
    folder = Path(__file__).parents[3] / "shared/data"
    if not folder.exists() and not os.environ.get("CI"):
        pytest.skip(f"needs the {name} recordings in ../shared/data")
    return folder / name


def rewrite_shard(path, change):
    """Edit a shard's rows in place, as someone tampering with it would."""
    table = pq.read_table(path)
    rows = table.to_pylist()
    change(rows)
    path.unlink()
    pq.write_table(type(table).from_pylist(rows, table.schema), path)
