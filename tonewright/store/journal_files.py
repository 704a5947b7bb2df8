"""The journal's files: lines of a checksum and a JSON entry, which are compressed once their build has published.

A compressed file is a series of small gzip members, each of whole lines. So `zcat` reads it, one entry can be read
without the rest, and damage costs only the member that it falls in.
"""

import gzip
import json
import mmap
import uuid
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from tonewright.files.atomic import sync, write_atomically

PLAIN, COMPRESSED = ".v1.jsonl", ".gz"
_BLOCK_BYTES = 32_000  # before compression
_GZIP_START = b"\x1f\x8b\x08"


class Block(NamedTuple):
    """One gzip member: where its lines began in the plain file, and where it lies in the compressed one."""

    start: int
    offset: int
    size: int


def to_line(entry: dict[str, Any]) -> bytes:
    body = json.dumps(entry, separators=(",", ":")).encode()
    return b"%08x %s\n" % (zlib.crc32(body), body)


def parse_line(line: bytes) -> dict[str, Any] | None:
    """None for a torn or damaged line, whose work is then simply done again."""
    body = line[9:-1]
    if not body or line[:8] != b"%08x" % zlib.crc32(body):
        return None
    entry: dict[str, Any] = json.loads(body)
    return entry


def compressed_path(path: Path) -> Path:
    return path.with_name(path.name + COMPRESSED)


def ends_a_line(path: Path, offset: int) -> bool:
    """Whether the first `offset` bytes of a plain file are whole lines."""
    with path.open("rb") as file:
        file.seek(max(offset - 1, 0))
        return not offset or file.read(1) == b"\n"


def plain_lines(path: Path, start: int = 0) -> Iterator[bytes]:
    """The whole lines of a plain file, from an offset."""
    with path.open("rb") as file:
        file.seek(start)
        yield from (line for line in file if line.endswith(b"\n"))


def compress(path: Path) -> list[Block]:
    """Write a compressed copy beside a plain file. It is on the disk when this returns."""
    blocks: list[Block] = []

    def members() -> Iterator[bytes]:
        start = offset = 0
        with path.open("rb") as file:
            while lines := b"".join(line for line in file.readlines(_BLOCK_BYTES) if line.endswith(b"\n")):
                yield (member := gzip.compress(lines, 6, mtime=0))
                blocks.append(Block(start, offset, len(member)))
                start, offset = start + len(lines), offset + len(member)

    write_atomically(compressed_path(path), members())
    sync(path.parent)
    return blocks


def resolve_stale_copies(folder: Path) -> None:
    """Keep a plain file from hiding a compressed form that holds more, as after two backups into one folder."""
    for path in folder.glob(f"*{PLAIN}"):
        with suppress(FileNotFoundError):  # most have no compressed form
            with path.open("rb") as file:
                size, is_copy = 0, True
                for _, lines in read_blocks(compressed_path(path)):
                    size, is_copy = size + len(lines), is_copy and lines.startswith(file.read(len(lines)))
            if not is_copy:  # each may have lines that the other lacks
                path.rename(path.with_name(path.name.replace(PLAIN, f"-{uuid.uuid4().hex[:8]}{PLAIN}")))
            elif size > path.stat().st_size:
                path.unlink()


def read_blocks(path: Path) -> Iterator[tuple[Block, bytes]]:
    """Each undamaged member of a compressed file, with its lines."""
    if not path.stat().st_size:
        return
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        start, offset = 0, 0
        while (offset := data.find(_GZIP_START, offset)) >= 0:
            member, lines, end = zlib.decompressobj(wbits=31), bytearray(), offset
            try:
                while not member.eof and (piece := data[end : end + _BLOCK_BYTES]):
                    lines += member.decompress(piece)
                    end += len(piece)
            except zlib.error:
                offset += 1
                continue
            size = end - len(member.unused_data) - offset if member.eof else 1
            if member.eof:
                yield Block(start, offset, size), bytes(lines)
                start += len(lines)
            offset += size


def read_block(path: Path, block: Block) -> bytes:
    """The lines of one member, or none if it is damaged."""
    with path.open("rb") as file:
        file.seek(block.offset)
        try:
            return zlib.decompress(file.read(block.size), wbits=31)
        except zlib.error:
            return b""
