"""The Hugging Face Hub on loopback, for uploads: one dataset repository, its commits, and Git LFS and Xet storage."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from support.hub import git_id, sha256

REPO, TOKEN = "lab/data", "hf_" + "t" * 30


class UploadHub(ThreadingHTTPServer):
    """`files` is the repository's content, and `private` is None until it exists. `sent` lists each upload."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.private, self.files, self.commits = None, {".gitattributes": b""}, ["initial commit"]
        self.objects, self.sent, self.most_uploads = {}, [], None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    @property
    def head(self):
        return f"{len(self.commits):040x}"

    def close(self):
        self.shutdown()
        self.server_close()

    def commit(self, lines):
        for key, value in ((line["key"], line["value"]) for line in lines):
            if key == "header":
                assert value["parentCommit"] == self.head
                self.commits.append(value["summary"])
            elif key == "deletedFile":
                del self.files[value["path"]]
            elif key == "file":
                self.files[value["path"]] = base64.b64decode(value["content"])
            else:  # what went through Xet is not put together again, so its hash stands for it
                self.files[value["path"]] = self.objects.get(value["oid"], value["oid"].encode())
        return {"commitUrl": f"{self.url}/datasets/{REPO}/commit/{self.head}", "commitOid": self.head}

    def upload_mode(self, path):
        is_large, content = path.endswith(".parquet"), self.files.get(path)
        oid = content and (sha256 if is_large else git_id)(content)
        return {"path": path, "uploadMode": "lfs" if is_large else "regular", "shouldIgnore": False, "oid": oid}

    def lfs_action(self, wanted):
        upload = {"actions": {"upload": {"href": f"{self.url}/storage/{wanted['oid']}"}}}
        return wanted | ({} if wanted["oid"] in self.objects else upload)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = unquote(self.path.split("?")[0])
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if not path.startswith(("/api/", "/datasets/")):
            status, answer = self.store(path, body)
        elif self.headers.get("Authorization") != f"Bearer {TOKEN}":
            status, answer = 401, {"error": "Invalid credentials"}
        else:
            status, answer = self.api(path.removeprefix(f"/api/datasets/{REPO}"), body)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data := json.dumps(answer).encode())))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_PUT = do_GET

    def store(self, path, body):
        hub = self.server
        if self.command == "GET" or "grant" in path:  # Xet then falls back to posting its blocks here
            return 404, {}
        if len(hub.sent) == hub.most_uploads:
            return 400, {"error": "The connection broke"}
        hub.sent.append(path)
        hub.objects[sha256(body)] = body
        return 200, {"was_inserted": True, "type": "result", "result": 1}

    def api(self, path, body):
        hub = self.server
        match path.split("/")[1:]:
            case ["api", "repos", "create"]:
                exists = hub.private is not None
                hub.private = hub.private if exists else json.loads(body)["visibility"] == "private"
                return 409 if exists else 200, {"url": f"{hub.url}/datasets/{REPO}"}
            case ["api", "validate-yaml"]:
                return 200, {}
            case [] | ["revision", _]:
                return 200, {"id": REPO, "sha": hub.head, "private": hub.private}
            case ["settings"]:
                hub.private = json.loads(body)["visibility"] == "private"
                return 200, {}
            case ["tree", _]:
                return 200, [{"type": "file", "path": name, "size": 1, "oid": "0"} for name in hub.files]
            case ["commits", _]:
                rest = {"id": hub.head, "authors": [], "date": "2026-01-01T00:00:00.000Z", "message": ""}
                return 200, [rest | {"title": title} for title in reversed(hub.commits)]
            case ["preupload", _]:
                return 200, {"files": [hub.upload_mode(file["path"]) for file in json.loads(body)["files"]]}
            case ["datasets", *_, "batch"]:
                return 200, {"objects": [hub.lfs_action(one) for one in json.loads(body)["objects"]]}
            case ["xet-write-token", _]:
                return 200, {"casUrl": hub.url, "accessToken": "token", "exp": 2**32}
            case ["commit", _]:
                return 200, hub.commit(map(json.loads, body.splitlines()))
        return 404, {"error": f"No {path}"}

    def log_message(self, *_):
        pass
