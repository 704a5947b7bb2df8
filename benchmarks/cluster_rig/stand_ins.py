"""Stand-ins for an LLM, a TTS and an ASR server, which use little CPU and count the requests that come twice.

Usage: python -m cluster_rig.stand_ins ADDRESS PORT

As in the tests, a clip is a tone with its words in the low bits. Each line on standard input names a method of `Ledger`
and its arguments, and is answered with a line of JSON.
"""

import asyncio
import hashlib
import json
import random
import re
import struct
import sys
import time
from collections import Counter

import loopback  # noqa: F401  (it puts the tests' support on the path)
import numpy as np
from support.standin import RATE, WORDS, completion, fill

# With the tests' 53 words alone, most of 50,000 queries would be rejected as near duplicates.
_MORE_WORDS = """airport anchor apple apron attic autumn baker balcony banana barn beach bicycle biscuit blossom bottle
bucket butter button cabin camera candle canyon carpet castle cellar chapel cheese cherry chimney circus cliff clinic
closet cloud compass concert cottage cousin crayon curtain dentist diamond dolphin donkey dragon drawer eagle elbow
engine factory farmer feather fence ferry fiddle forest fountain garage garlic ginger giraffe glacier glove guitar
hammer harbor helmet honey hotel island jacket jungle kettle kitten ladder lantern laptop laundry lawyer lemon lizard
lobster magnet mailbox mango marble meadow mirror monkey museum mushroom napkin needle nephew noodle nurse ocean onion
orange orchard otter oven palace parrot peanut pebble pepper piano pickle pillow pilot planet plumber pocket pond
potato pumpkin puppy puzzle rabbit radio railway ribbon rocket saddle sailor salad sandal scarf shovel sister sofa
soldier spider spoon squirrel stadium statue sugar suitcase sweater tailor temple tennis theater thunder tiger toaster
tomato towel tractor trumpet tulip tunnel turtle umbrella uncle valley violin volcano waiter wallet walnut whistle
willow winter wizard zebra"""
_WORDS = WORDS + _MORE_WORDS.split()
_SAMPLES_A_WORD = int(0.13 * RATE)  # just above `qc.min_seconds_per_word`
_TONE = (8000 * np.sin(2 * np.pi * 200 * np.arange(30 * RATE) / RATE)).astype(np.int16) & ~1
_WAV_HEADER = struct.Struct("<4sI8sIHHIIHH4sI")
_STAGES = {b"completions": "llm", b"speech": "tts", b"transcriptions": "asr"}


def _sentence(rng: random.Random) -> str:
    return "The {} {} and my {} {} with that {}.".format(*rng.sample(_WORDS, 5))


def _chat(body: bytes) -> bytes:
    request = json.loads(body)
    reply = fill(request["response_format"]["json_schema"]["schema"], random.Random(request["seed"]), _sentence)
    return completion(reply, model=request["model"]).body


def _speech(body: bytes) -> bytes:
    words = json.loads(body)["input"]
    # The request's hash follows the words, so that no two requests get the same clip.
    bits = np.unpackbits(np.frombuffer(words.encode() + b"\0" + hashlib.sha256(body).digest()[:8], np.uint8))
    samples = _TONE[: _SAMPLES_A_WORD * len(words.split())].copy()
    samples[: len(bits)] |= bits
    size = samples.nbytes
    header = _WAV_HEADER.pack(b"RIFF", 36 + size, b"WAVEfmt ", 16, 1, 1, RATE, 2 * RATE, 2, 16, b"data", size)
    return header + samples.tobytes()


def _transcription(wav: bytes) -> bytes:
    samples = np.frombuffer(wav, np.int16, 2048, wav.index(b"data") + 8)
    return json.dumps({"text": np.packbits(samples & 1).tobytes().partition(b"\0")[0].decode()}).encode()


_ANSWERS = {"llm": _chat, "tts": _speech, "asr": _transcription}


class Ledger:
    """Counts the requests, and can hold back the answers to one host so that its requests in flight are known."""

    def __init__(self) -> None:
        self._seen: dict[bytes, tuple[str, float]] = {}  # from which host it last came, and when
        self._in_flight_at_a_cut: Counter[bytes] = Counter()
        self._counts: Counter[str] = Counter()
        self._held_host, self._released = None, asyncio.Event()
        self.reconnections: Counter[str] = Counter()  # by host

    def counts(self) -> dict[str, int]:
        return self._counts

    def hold(self, host: str) -> None:
        self._held_host, self._released = host, asyncio.Event()

    def release(self) -> None:
        self.reconnections[self._held_host] += 1
        self._held_host = None
        self._released.set()

    def note_abandoned(self) -> None:
        """Count a request that was sent during a cut, and that TCP delivered after its sender had given it up."""
        self._counts.update(["in flight", "repeated"])

    async def enter(self, host: str, stage: str, request: bytes) -> None:
        key = hashlib.sha256(request).digest()[:12]
        self._counts[host] += 1
        if key not in self._seen:
            self._counts[stage] += 1
        elif self._in_flight_at_a_cut[key]:
            self._in_flight_at_a_cut[key] -= 1
            self._counts["repeated"] += 1
        else:
            self._counts["repeated without cause"] += 1
            first, then = self._seen[key]
            print(
                f"{host} repeated a request to {stage} that {first} sent {time.time() - then:.1f} s ago",
                file=sys.stderr,
            )
        self._seen[key] = host, time.time()
        if host == self._held_host:
            self._in_flight_at_a_cut[key] += 1
            self._counts["in flight"] += 1
            await self._released.wait()


async def _serve(address: str, port: int) -> None:
    ledger = Ledger()

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        host = sys.intern(writer.get_extra_info("peername")[0])
        try:
            while True:
                reconnections = ledger.reconnections[host]
                head = await reader.readuntil(b"\r\n\r\n")
                body = await reader.readexactly(int(re.search(rb"(?i)content-length: *(\d+)", head)[1]))
                stage = _STAGES[head.split()[1].rpartition(b"/")[2]]
                if stage == "asr":  # the form around the clip differs each time
                    start = body.index(b"RIFF")
                    body = body[start : start + 8 + int.from_bytes(body[start + 4 : start + 8], "little")]
                if ledger.reconnections[host] > reconnections:  # the first request of this connection since a cut
                    await asyncio.sleep(1)
                    if reader.at_eof():
                        return ledger.note_abandoned()
                await ledger.enter(host, stage, body)
                reply, kind = _ANSWERS[stage](body), b"audio/wav" if stage == "tts" else b"application/json"
                head = b"HTTP/1.1 200 OK\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n" % (kind, len(reply))
                writer.write(head + reply)
        except (asyncio.IncompleteReadError, OSError):
            pass  # the client has gone
        finally:
            writer.close()

    async with await asyncio.start_server(answer, address, port, backlog=1024):
        while line := await asyncio.to_thread(sys.stdin.readline):
            method, *arguments = line.split()
            print(json.dumps(getattr(ledger, method)(*arguments)), flush=True)


if __name__ == "__main__":
    asyncio.run(_serve(sys.argv[1], int(sys.argv[2])))
