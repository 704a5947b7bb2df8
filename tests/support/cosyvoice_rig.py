"""A voice bank, workers and an engine in a temporary folder."""

from support.cosyvoice_standin import Worker, write_bank
from tonewright.tts.base import Line
from tonewright.tts.cosyvoice.engine import CosyVoice, CosyVoiceSettings

SPEAKERS = [
    {"audio": f"{name}.wav", "speaker": name, "text": "Good morning.", "gender": gender, "licence": "CC0"}
    for name, gender in (("a", "female"), ("b", "male"))
]


class Rig:
    def __init__(self, folder):
        self.folder, self.workers = folder, []
        self.bank = write_bank(folder, SPEAKERS)

    def start(self, version=3, **options):
        self.workers.append(Worker(self.folder / f"model-{len(self.workers)}", version, **options))
        return self.workers[-1]

    def settings(self, **changes):
        urls = [worker.url for worker in self.workers]
        return {"kind": "cosyvoice", "base_url": urls, "voices": str(self.bank), "retries": 0} | changes

    def engine(self, **changes):
        return CosyVoice("cosy", CosyVoiceSettings.model_validate(self.settings(**changes)))

    def use_in(self, project, **changes):
        project.spec["tts"] = {"cosy": self.settings(**changes)}


def running_rig(tmp_path, monkeypatch):
    """The body of a fixture."""
    monkeypatch.setenv("TONEWRIGHT_CACHE", str(tmp_path / "cache"))
    rig = Rig(tmp_path)
    yield rig
    for worker in rig.workers:
        worker.close()


def line(text="I got the letter.", emotion="neutral", take=1, voice="a", **fields):
    return Line(text, "en", voice, emotion, take, **{"seed": take} | fields)
