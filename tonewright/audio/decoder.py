"""Decode an audio file, or one segment of it, with FFmpeg through PyAV. It is read whole or refused."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO, Any

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from tonewright.audio.completeness import FileBytes, framing_fault, id3_length, is_chained_ogg
from tonewright.audio.plain_wav import read_plain_wav

MAX_SECONDS = 600
FORMATS = "WAV, FLAC, Ogg, MP3, M4A or WebM"
_MIN_RATE, _MAX_RATE = 1_000, 384_000
_MAX_SAMPLES = 2**28  # over all channels: a small compressed file can unpack to many gigabytes
# FFmpeg also reads playlists, which would let a file open other files and addresses.
_OPTIONS = {
    "format_whitelist": "wav,w64,flac,ogg,mp3,mov,matroska,aac,aiff,au,caf,nistsphere,asf,amr",
    "protocol_whitelist": "none",
}
_GUESSED_LENGTH = ("mp3", "aac", "amr", "asf", "wav")  # FFmpeg may work theirs out from the file's size
_CODEC_DELAY = 0.25  # seconds by which a lossy file's stated length may exceed its sound
_ROUNDING = 0.1  # seconds by which a segment may overrun its file
_RUN_UP = 1.0  # seconds decoded before a segment, since lossy frames depend on earlier ones
_FAR = 60.0  # seconds

Block = tuple[int, NDArray[np.float32]]  # a rate, and samples with one column for each channel


class UnreadableAudio(Exception):
    """The bytes are not usable audio."""


@dataclass(frozen=True, slots=True)
class Segment:
    """A stretch of a longer recording, in seconds. Without an `end` it runs to the end of the file."""

    start: float = 0.0
    end: float | None = None
    channel: int | None = None  # counted from 0; by default all are mixed

    def __str__(self) -> str:
        end = "the end" if self.end is None else f"{self.end:.3f} s"
        return f"{self.start:.3f} s to {end}" + ("" if self.channel is None else f", channel {self.channel}")


def whole_blocks(data: bytes) -> Iterator[Block]:
    """Yield all of a file's sound. The rate and channels can change where files were joined."""
    if plain := read_plain_wav(data):
        rate, pcm = plain
        _check_length(len(pcm) / rate, rate, 1)
        yield rate, np.divide(pcm[:, None], 32768, dtype=np.float32)
        return
    with _opened(io.BytesIO(data), data) as (container, stream):
        stated = _stated_seconds(container, stream)
        if stream.duration and stream.time_base and container.format.name not in ("mp3", "aac"):
            _check_length(float(stream.duration * stream.time_base), stream.rate, stream.channels)
        # FFmpeg leaves the padding in the last block of a short Vorbis file.
        seconds, is_padded = 0.0, stream.codec_context.name == "vorbis" and not is_chained_ogg(data)
        for frame in _frames(container, stream):
            left = round((stated - seconds) * frame.rate)
            seconds += frame.samples / frame.rate
            _check_length(seconds, frame.rate, frame.layout.nb_channels)
            yield frame.rate, _samples(frame, stream)[: left if is_padded and left > 0 else None]
        is_exact = stream.codec_context.name.startswith(("flac", "pcm")) and "matroska" not in container.format.name
        if seconds < stated - (0.002 if is_exact else _CODEC_DELAY):
            raise UnreadableAudio(f"it is cut short or damaged: it holds {seconds:.2f} s of the {stated:.2f} s stated")


def segment_blocks(file: IO[bytes], data: FileBytes, segment: Segment) -> Iterator[Block]:
    """Yield the sound of one segment. `data` maps the same file, which may be hours long."""
    with _opened(file, data) as (container, stream):
        origin, tick, now = stream.start_time or 0, stream.time_base, 0.0
        has_jumped = False
        # A jump in WebM lands a few milliseconds off, so it is made only where it saves much time.
        worth_a_jump = _FAR if "matroska" in container.format.name else _RUN_UP
        if tick and segment.start > worth_a_jump and not is_chained_ogg(data):
            with suppress(av.FFmpegError, OverflowError):  # then it is decoded from the start
                container.seek(origin + int((segment.start - _RUN_UP) / tick), stream=stream)
                has_jumped = True
        for frame in _frames(container, stream):
            if has_jumped and tick:
                now, has_jumped = float(((frame.pts or 0) - origin) * tick), False
                if frame.pts is None or now > segment.start:
                    raise UnreadableAudio("its index of times is wrong; convert it to FLAC")
            first = max(0, round((segment.start - now) * frame.rate))
            last = frame.samples if segment.end is None else round((segment.end - now) * frame.rate)
            now += frame.samples / frame.rate
            if first < min(last, frame.samples):
                _check_length(min(now, segment.end or now) - segment.start, frame.rate, frame.layout.nb_channels)
                yield frame.rate, _channel(_samples(frame, stream)[first:last], segment.channel)
            if segment.end is not None and now >= segment.end:
                return
        if now <= segment.start or now < (segment.end or 0) - _ROUNDING:
            raise UnreadableAudio(f"the file ends before its segment, {segment}, does. Times are in seconds")


def length_and_rate(file: IO[bytes], data: FileBytes) -> tuple[float, int]:
    """A file's seconds and sample rate. It is decoded only if its header cannot be relied on."""
    with _opened(file, data) as (container, stream):
        if container.format.name in ("wav", "flac") and stream.duration and stream.time_base:
            return float(stream.duration * stream.time_base), stream.rate
        seconds, rate = 0.0, stream.rate
        for frame in _frames(container, stream):
            if (seconds := seconds + frame.samples / frame.rate) > 2 * MAX_SECONDS:  # too long for any clip
                return max(seconds, (container.duration or 0) / av.time_base), rate
        return seconds, rate


@contextmanager
def _opened(file: IO[bytes], data: FileBytes) -> Iterator[tuple[InputContainer, av.AudioStream]]:
    if not len(data):
        raise UnreadableAudio("it is empty")
    try:
        container = av.open(file, "r", options=_OPTIONS, metadata_errors="ignore")
    except (av.FFmpegError, OSError, ValueError) as error:
        if data[:4] in (b"RIFF", b"fLaC", b"OggS", b"\x1aE\xdf\xa3") or data[4:8] == b"ftyp":
            raise UnreadableAudio("it is cut short, or its header is damaged") from error
        raise UnreadableAudio(f"it is not {FORMATS} audio") from error
    with container:
        if not container.streams.audio or (stream := container.streams.audio[0]).codec_context is None:
            raise UnreadableAudio("it has no sound track that can be decoded")
        if fault := framing_fault(data, container.format.name):
            raise UnreadableAudio(fault)
        _check_length(0, stream.rate, stream.channels)
        stream.codec_context.thread_count = 1
        if stream.codec_context.name == "flac":
            stream.codec_context.options = {"err_detect": "crccheck+explode"}
        try:
            yield container, stream
        except (av.FFmpegError, OSError, ValueError) as error:
            raise UnreadableAudio(f"it is cut short or damaged ({getattr(error, 'strerror', error)})") from error


def _frames(container: InputContainer, stream: av.AudioStream) -> Iterator[av.AudioFrame]:
    for packet in container.demux(stream):
        try:
            yield from stream.decode(packet)
        except av.InvalidDataError:
            # MP3 files that were joined keep their tags, each in one packet with the frame after it.
            rest = bytes(packet).lstrip(b"\0")
            if container.format.name != "mp3" or (rest and not rest.startswith((b"ID3", b"TAG", b"APETAG", b"LYRICS"))):
                raise
            rest = rest[128:] if rest.startswith(b"TAG") else rest
            if (rest := rest[id3_length(rest) :]).startswith(b"\xff") and b"Xing" not in rest and b"Info" not in rest:
                yield from stream.decode(av.Packet(rest))


def _samples(frame: av.AudioFrame, stream: av.AudioStream) -> NDArray[np.float32]:
    """Scale to -1 to 1 as libsndfile does, on which the hashes of stored clips depend."""
    raw: NDArray[Any] = frame.to_ndarray()
    raw = raw.T if frame.format.is_planar else raw.reshape(frame.samples, -1)
    samples = raw.astype(np.float32)
    if raw.dtype.kind == "f":  # a lossy codec overshoots where its input was clipped, which must stay visible
        return samples if stream.codec_context.name.startswith("pcm") else samples.clip(-1, 1)
    full_scale = np.float32(2.0 ** (8 * raw.itemsize - 1))
    return (samples - full_scale if raw.dtype.kind == "u" else samples) / full_scale


def _channel(samples: NDArray[np.float32], channel: int | None) -> NDArray[np.float32]:
    if channel is not None and channel >= samples.shape[1]:
        raise UnreadableAudio(f"it has no channel {channel}, counting from 0")
    return samples if channel is None else samples[:, channel : channel + 1]


def _stated_seconds(container: InputContainer, stream: av.AudioStream) -> float:
    """The length that the header promises, or 0 if it promises none."""
    if container.format.name in _GUESSED_LENGTH:
        return 0
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    if len(container.streams) > 1 or not container.duration:
        return 0
    return (container.duration - max(0, container.start_time or 0)) / av.time_base


def _check_length(seconds: float, rate: int, channels: int) -> None:
    if not _MIN_RATE <= rate <= _MAX_RATE:
        raise UnreadableAudio(f"its rate of {rate:,} Hz is not between {_MIN_RATE:,} and {_MAX_RATE:,}")
    most = min(MAX_SECONDS, _MAX_SAMPLES // (rate * max(channels, 1)))
    if round(seconds * rate) > most * rate:
        layout = f", the limit for {channels} channels at {rate:,} Hz" if most < MAX_SECONDS else ""
        raise UnreadableAudio(f"it is longer than {most} s{layout}")
