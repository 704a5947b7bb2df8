"""A stand-in for OpenAI-style LLM, speech and transcription servers, as a real server on loopback.

Its "speech" is a tone that carries the words in its low bits, so the transcriber hears exactly
what was put in the clip and nothing passes between the two out of band.
"""

import io
import json
import random
import re
import sys
import threading
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import soundfile

RATE = 8000
WORDS = """morning garden window kitchen letter doctor friend summer river market ticket coffee pencil bridge
teacher station evening basket mountain picture holiday brother weather journey village blanket chicken
library problem meeting office dinner yellow quiet little broken lovely heavy early sudden careful simple
forgot carried opened painted called finished borrowed visited wanted noticed cleaned dropped shared""".split()  # noqa: SIM905
MANDARIN_WORDS = """早晨 花园 窗户 厨房 信封 医生 朋友 夏天 河边 市场 车票 咖啡 铅笔 大桥 老师 车站 晚上 篮子
山顶 照片 假期 哥哥 天气 旅行 村子 毛毯 鸡蛋 书店 问题 会议 公司 晚饭 邻居 钥匙 雨伞 地图 操场 电影""".split()  # noqa: SIM905
HANZI = re.compile("[\u3400-\u9fff]")


def sentence(rng):
    a, b, c, d, e, f = rng.sample(WORDS, 6)
    return f"The {a} {b} and my {c} {d} with that {e} {f}."


def mandarin_sentence(rng):
    a, b, c, d, e, f = rng.sample(MANDARIN_WORDS, 6)
    return f"{a}的{b}和我的{c}都在{d}，还有{e}的{f}。"


def fill(schema, rng, sentence=sentence):
    """Any value that fits the schema. Like a model that ignores its prompt, it means nothing."""
    if "enum" in schema:
        return rng.choice(schema["enum"])
    if "anyOf" in schema:
        return fill(rng.choice(schema["anyOf"]), rng, sentence)
    match schema["type"]:
        case "object":
            return {name: fill(member, rng, sentence) for name, member in schema["properties"].items()}
        case "array":
            fewest = schema.get("minItems", min(1, schema.get("maxItems", 1)))
            count = rng.randint(fewest, schema.get("maxItems", fewest + 2))
            return [fill(schema["items"], rng, sentence) for _ in range(count)]
        case "integer":
            return rng.randint(1, 9)
        case "number":
            return rng.randint(10, 99) / 10
        case "boolean":
            return rng.random() < 0.5
        case "null":
            return None
    return sentence(rng)


def is_mandarin(request):
    """By the first message, so that a Mandarin topic in an English prompt changes nothing."""
    text = request["messages"][0]["content"].split("Answer in json")[0]
    return len(HANZI.findall(text)) > len(re.findall("[A-Za-z]+", text))


def tone(words, seconds=None, hertz=220.0, rate=RATE):
    """16-bit samples that `hear` decodes to `words`."""
    seconds = seconds or 0.2 * len(HANZI.sub(" x ", words).split()) + 0.2
    samples = (8000 * np.sin(2 * np.pi * hertz * np.arange(int(seconds * rate)) / rate)).astype(np.int16) & ~1
    bits = np.unpackbits(np.frombuffer(words.encode() + b"\0", np.uint8))[: len(samples)]
    samples[: len(bits)] |= bits
    return samples


def wav(samples, rate=RATE):
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate, format="WAV", subtype="PCM_16")
    return buffer.getvalue()


def hear(data):
    samples, _ = soundfile.read(io.BytesIO(data), dtype="int16")
    return np.packbits((samples & 1).astype(np.uint8)).tobytes().split(b"\0")[0].decode(errors="ignore")


def completion(content, finish_reason="stop", model="stand-in"):
    text = content if isinstance(content, str | None) else json.dumps(content)
    choice = {"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant", "content": text}}
    body = {"model": model, "choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 50}}
    return Raw(200, json.dumps(body).encode())


@dataclass
class Raw:
    status: int
    body: bytes = b"{}"
    headers: dict = field(default_factory=dict)


class StandIn:
    """Set `on_chat(request, reply)`, `on_speech(request)` or `on_transcription(words)` to change an answer.

    Each returns None for the usual answer, a Raw response, or its own reply, spoken words or samples.
    """

    def __init__(self):
        self.on_chat = self.on_speech = self.on_transcription = lambda *_: None
        self.delay = defaultdict(float)
        self.requests = defaultdict(list)
        self.keys_seen = set()
        self.in_flight, self.most_in_flight = Counter(), Counter()
        self.overlapped = False
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.standin = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def calls(self):
        """The requests of each kind since this was last asked."""
        counts = {stage: len(self.requests[stage]) for stage in ("llm", "tts", "asr")}
        self.requests.clear()
        return counts

    def answer(self, path, body):
        routes = {"completions": ("llm", self._chat), "speech": ("tts", self._speech)}
        routes["transcriptions"] = ("asr", self._transcription)
        if not path.startswith("/v1/"):
            return Raw(404)
        stage, respond = routes[path.rsplit("/", 1)[1]]
        request = body if stage == "asr" else json.loads(body)
        with self._lock:
            self.requests[stage].append(request)
            self.in_flight[stage] += 1
            self.most_in_flight[stage] = max(self.most_in_flight[stage], self.in_flight[stage])
            self.overlapped |= bool(self.in_flight["llm"] and self.in_flight["tts"])
        try:
            time.sleep(self.delay[stage])
            return respond(request)
        finally:
            with self._lock:
                self.in_flight[stage] -= 1

    def _chat(self, request):
        wanted = request["response_format"]
        if wanted["type"] == "json_schema":
            schema = wanted["json_schema"]["schema"]
        else:
            schema = json.loads(request["messages"][-1]["content"].split("schema: ")[-1])
        rng = random.Random(f"{request['model']} {request['seed']}")
        reply = fill(schema, rng, mandarin_sentence if is_mandarin(request) else sentence)
        if "wording" in reply:  # a random verdict on neutrality would drop half of all contrast scripts
            reply["wording"] = "neutral"
        if line := re.match(r'(?:Line: |Sentence: |原句：|台词：)(".*")', request["messages"][-1]["content"]):
            reply = {"text": ("其实" if is_mandarin(request) else "Well, ") + json.loads(line[1])}  # a light rewording
        answer = self.on_chat(request, reply) or reply
        return answer if isinstance(answer, Raw) else completion(answer, model=request["model"])

    def _speech(self, request):
        answer = self.on_speech(request)
        if isinstance(answer, Raw):
            return answer
        hertz = random.Random(json.dumps(request, sort_keys=True)).uniform(150, 300)
        samples = answer if isinstance(answer, np.ndarray) else tone(answer or request["input"], hertz=hertz)
        return Raw(200, wav(samples), {"Content-Type": "audio/wav"})

    def _transcription(self, body):
        start = body.index(b"RIFF")
        words = hear(body[start : start + 8 + int.from_bytes(body[start + 4 : start + 8], "little")])
        answer = self.on_transcription(words)
        return answer if isinstance(answer, Raw) else Raw(200, json.dumps({"text": answer or words}).encode())


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # tests kill their clients
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        length = int(self.headers["Content-Length"])
        if len(body := self.rfile.read(length)) < length:
            return
        self.server.standin.keys_seen.add(self.headers["Authorization"])
        answer = self.server.standin.answer(self.path, body)
        self.send_response(answer.status)
        for name, value in (
            {"Content-Type": "application/json", "Content-Length": len(answer.body)} | answer.headers
        ).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(answer.body)

    def log_message(self, *_):
        pass
