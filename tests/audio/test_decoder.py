"""A file is read whole, or refused with the true cause."""

import io

import av
import numpy as np
import pytest
import soundfile
from support.project import shared_data

from tonewright.audio.clip import Clip, UnreadableAudio, decode
from tonewright.audio.decoder import Segment
from tonewright.audio.plain_wav import read_plain_wav
from tonewright.audio.user_files import read_segment, seconds_and_rate

RATE = 48_000
TIME = np.arange(6 * RATE) / RATE
SWEEP = 0.5 * np.sin(2 * np.pi * (100 + 20 * TIME) * TIME)
CODECS = {"wav": "pcm_s16le", "flac": "flac", "mp3": "mp3", "ogg": "libopus", "ipod": "aac", "webm": "libopus"}


def encoded(container, samples=SWEEP, rate=RATE):
    with av.open(file := io.BytesIO(), "w", format=container) as output:
        stream = output.add_stream(CODECS[container], rate=rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples.astype(np.float32)[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = rate, 0
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


@pytest.mark.parametrize("container", CODECS)
def test_a_file_is_whole_or_refused_and_a_segment_is_its_own_stretch(tmp_path, container):
    (path := tmp_path / "a.raw").write_bytes(data := encoded(container))
    assert np.abs(decode(data).samples[: len(SWEEP)] - SWEEP).mean() < 0.02
    assert seconds_and_rate(path) == (pytest.approx(6, abs=0.03), RATE)
    assert np.abs(read_segment(path, Segment(3.5, 5)).samples - SWEEP[168_000:240_000]).mean() < 0.02
    with pytest.raises(UnreadableAudio, match="ends before its segment"):
        read_segment(path, Segment(5, 7))
    with pytest.raises(UnreadableAudio, match="cut short"):
        decode(data[: len(data) * 2 // 3])


@pytest.mark.parametrize(
    ("container", "subtype"),
    [
        *(("WAV", name) for name in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW", "ALAW")),
        *(("FLAC", name) for name in ("PCM_S8", "PCM_16", "PCM_24")),
    ],
)
def test_lossless_samples_are_those_that_stored_hashes_were_made_from(container, subtype):
    soundfile.write(
        file := io.BytesIO(), np.random.default_rng(0).uniform(-1, 1, 9999), 8000, subtype, format=container
    )
    expected, _ = soundfile.read(io.BytesIO(file.getvalue()), dtype="float32")
    assert np.array_equal(decode(file.getvalue()).samples, expected)


@pytest.mark.parametrize(("container", "second_rate"), [("mp3", RATE), ("mp3", 24_000), ("ogg", RATE), ("flac", RATE)])
def test_joined_files_are_read_to_the_end(container, second_rate):
    joined = encoded(container, SWEEP[:RATE]) + encoded(container, SWEEP[: 2 * second_rate], second_rate)
    assert decode(joined).duration == pytest.approx(3, abs=0.15)


def test_a_file_that_would_be_read_in_part_is_refused():
    wav, flac = encoded("wav"), bytearray(encoded("flac"))
    at = wav.index(b"data") + 4
    flac[len(flac) // 2] ^= 0xFF
    causes = {wav + wav: "joined", wav[:at] + (9600).to_bytes(4, "little") + wav[at + 4 :]: "leaves out"}
    for data, cause in (causes | {bytes(flac): "damaged"}).items():
        with pytest.raises(UnreadableAudio, match=cause):
            decode(data)


def test_a_playlist_is_not_audio(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.wav").write_bytes(encoded("wav"))
    with pytest.raises(UnreadableAudio, match="it is not WAV"):
        decode(b"ffconcat version 1.0\nfile a.wav\n")


def test_files_as_recorders_and_pipes_write_them_are_whole():
    paths = [path for path in (shared_data("field-cases") / "audio").iterdir() if path.suffix != ".csv"]
    assert [decode(path.read_bytes()).duration for path in paths] == pytest.approx([15] * 6, abs=0.1)


def test_a_plain_wav_has_the_bytes_and_samples_that_the_libraries_give_it():
    clip = Clip((2.2 * SWEEP).astype(np.float32), RATE)  # past full scale
    wav, theirs = clip.encode("WAV"), io.BytesIO()
    soundfile.write(theirs, soundfile.read(io.BytesIO(clip.encode()), dtype="int16")[0], RATE, format="WAV")
    assert wav == theirs.getvalue() and read_plain_wav(wav)
    for ours in (decode(wav), clip.as_stored()):
        assert (ours.rate, ours.samples.dtype) == (RATE, np.float32)
        assert np.array_equal(ours.samples, decode(clip.encode()).samples)


@pytest.mark.parametrize(("rate", "seconds", "cause"), [(500, 1, "rate of 500 Hz"), (1000, 601, "longer than 600 s")])
def test_a_plain_wav_is_held_to_the_limits(rate, seconds, cause):
    with pytest.raises(UnreadableAudio, match=cause):
        decode(Clip(np.zeros(rate * seconds, np.float32), rate).encode("WAV"))
