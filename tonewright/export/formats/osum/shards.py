"""OSUM-EChat's two layouts of the same records: `data.list`, and tar shards."""

import io
import json
import tarfile
from typing import Any

from tonewright.export.output import Output

RECORDS_PER_SHARD = 1000


class ShardWriter:
    """Appends each record to a folder's `data.list` and to its current tar shard."""

    def __init__(self, output: Output, folder: str) -> None:
        self._output, self._folder = output, folder
        self._tar: tarfile.TarFile | None = None
        output.callback(self._close)

    def add(self, record: dict[str, Any], wavs: list[bytes]) -> None:
        """Add a record. `wavs` holds its own clip, and then those of its `history`."""
        listing = f"{self._folder}/data.list"
        index, place = divmod(self._output.records[listing], RECORDS_PER_SHARD)
        if self._tar is None or place == 0:
            self._close()
            name = f"{self._folder}/shards/shards_{index:09d}.tar"
            self._tar = tarfile.open(self._output.path(name), "w")  # noqa: SIM115
            self._output.path(f"{name}.finished").touch()  # nothing is visible before the whole export is
            self._output.line(f"{self._folder}/shards_list.txt", self._output.absolute(name))
        self._output.record(listing, record)
        extra = dict(record["extra"])
        members = {"txt": record["txt"], "wav": wavs[0]}
        members |= {name: record[name] for name in ("task", "lang", "speaker", "emotion", "gender")}
        members |= {"duration": str(extra.pop("duration")), "extra": json.dumps(extra, ensure_ascii=False)}
        for number, earlier in enumerate(record.get("history", []), 1):
            members |= {f"wav_{number}": wavs[number], f"txt_{number}": earlier["txt"]}
        for suffix, value in members.items():
            data = value if isinstance(value, bytes) else value.encode()
            header = tarfile.TarInfo(f"{record['key']}.{suffix}")
            header.size = len(data)
            self._tar.addfile(header, io.BytesIO(data))

    def _close(self) -> None:
        if self._tar:
            self._tar.close()
