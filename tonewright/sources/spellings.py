"""The names that corpora give to the columns of each source field, in order of preference."""

from collections.abc import Collection

from tonewright.schemas.labels import EMOTIONS, canonical

_TIME_UNITS = ("", "_time", "time", " time", "_s", "_sec", "_secs", "_seconds", "_ms")
SPELLINGS: dict[str, tuple[str, ...]] = {
    "text": ("transcription", "transcript", "sentence", "utterance", "normalized_text", "raw_text", "curr_text"),
    "audio": (
        *("audio_filepath", "audio_path", "audio_file", "wav_path", "wav_filename", "wav"),
        *("file_name", "filename", "file_path", "filepath", "path", "file"),
    ),
    "speaker": ("speaker_id", "speaker_name", "client_id", "spk_id", "spk"),
    "reply": ("response", "response_text", "reply_text"),
    "reply_audio": ("response_audio", "answer_audio", "reply_file_name", "response_file_name"),
    "gender": ("sex",),
    "language": ("lang", "locale"),
    "start": ("offset", *(f"{word}{unit}" for word in ("start", "begin", "segment_start") for unit in _TIME_UNITS)),
    "end": tuple(f"{word}{unit}" for word in ("end", "stop", "segment_end") for unit in _TIME_UNITS),
    "duration": ("duration_s", "duration_sec", "duration_seconds", "duration_ms", "dur"),
}
LABEL_COLUMNS = ("label", "labels", "class", "category")  # an emotion only if their values say so


def mostly_emotions(labels: Collection[str]) -> bool:
    """Whether over half of these distinct labels are emotions."""
    return sum(canonical(label) in EMOTIONS for label in labels) > len(labels) / 2
