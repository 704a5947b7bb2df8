"""The Hugging Face Hub on loopback, for any repository: its listings, its downloads and its Xet storage."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

LARGE = (".safetensors", ".gguf", ".pt")  # kept in Git LFS and Xet
CHUNK = 65536


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def git_id(data):
    return hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()


def xet_hash(data):
    return sha256(b"xet" + data)  # like the real one, it is 64 hex digits and not the file's SHA-256


class Hub(ThreadingHTTPServer):
    """Serves `files` at `commit`, which is also `main`. With `xet`, large files are listed as kept in Xet."""

    COMMIT = "c" * 40

    def __init__(self, files, xet=False):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files, self.commit, self.xet = files, self.COMMIT, xet
        self.requests, self.downloads, self.tamper = [], [], lambda data: data
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def listing(self, name):
        data = self.files[name]
        entry = {"type": "file", "path": name, "size": len(data), "oid": git_id(data)}
        if name.endswith(LARGE):
            pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{sha256(data)}\nsize {len(data)}\n"
            lfs = {"oid": sha256(data), "size": len(data), "pointerSize": len(pointer)}
            entry |= {"oid": git_id(pointer.encode()), "lfs": lfs} | ({"xetHash": xet_hash(data)} if self.xet else {})
        return entry


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, self.path.split("?")[0]
        last = path.rsplit("/", 1)[1]
        hub.requests.append(path)
        if "/resolve/" in path:
            hub.downloads += [path] if self.command == "GET" else []
            self.answer(hub.tamper(hub.files[last]), {"ETag": f'"{sha256(hub.files[last])}"'})
        elif "/xet-read-token/" in path:
            token = {"X-Xet-Cas-Url": hub.url, "X-Xet-Access-Token": "token", "X-Xet-Token-Expiration": 2**32}
            self.answer({"casUrl": hub.url, "accessToken": "token", "exp": 2**32}, token)
        elif path.startswith(("/v1/reconstructions/", "/xorbs/")):
            self.answer_xet(path, last)
        elif not path.startswith("/api/models/"):
            self.answer({}, status=404)
        elif last not in ("main", hub.commit):
            self.answer({}, {"X-Error-Code": "RevisionNotFound"}, 404)
        elif "/tree/" in path:
            self.answer([hub.listing(name) for name in hub.files])
        else:
            self.answer({"id": "a/b", "sha": hub.commit})

    do_HEAD = do_GET

    def answer_xet(self, path, file_hash):
        """A file is one block ("xorb") of uncompressed chunks, each with a header that gives its size twice."""
        hub = self.server
        data = next(data for data in hub.files.values() if xet_hash(data) == file_hash)
        chunks = [data[start : start + CHUNK] for start in range(0, len(data), CHUNK)]
        xorb = b"".join((b"\0" + len(chunk).to_bytes(3, "little")) * 2 + chunk for chunk in chunks)
        if path.startswith("/xorbs/"):
            hub.downloads.append(path)
            return self.answer(xorb, status=206)
        if not self.headers.get("Range", "bytes=0-").startswith("bytes=0-"):
            return self.answer({}, status=416)
        span = {"start": 0, "end": len(chunks)}
        fetch = {"range": span, "url": f"{hub.url}/xorbs/{file_hash}", "url_range": {"start": 0, "end": len(xorb) - 1}}
        terms = [{"hash": file_hash, "unpacked_length": len(data), "range": span}]
        self.answer({"offset_into_first_range": 0, "terms": terms, "fetch_info": {file_hash: [fetch]}})

    def answer(self, body, headers=(), status=200):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in (dict(headers) | {"X-Repo-Commit": self.server.commit, "Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    def log_message(self, *_):
        pass
