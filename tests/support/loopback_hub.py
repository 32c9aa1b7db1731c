"""Enough of the Hub's HTTP interface to publish and load by id. It has no LFS, Xet or access control."""

import base64
import hashlib
import json
import re
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

API = re.compile(r"/api/(model|dataset|space)s/([^/]+/[^/]+)(?:/([^/]+)/[^/]+(?:/(.*))?)?")
FILE = re.compile(r"(?:/(dataset|space)s)?/([^/]+/[^/]+)/resolve/[^/]+/(.+)")


@dataclass
class Repo:
    private: bool
    commits: int = 0
    files: dict = field(default_factory=dict)

    @property
    def commit(self):
        return f"{self.commits:040x}"

    def entries(self):
        folders = {path[: slash.start()] for path in self.files for slash in re.finditer("/", path)}
        yield from ({"type": "directory", "path": path, "oid": "0" * 40, "size": 0} for path in folders)
        for path, content in self.files.items():
            yield {"type": "file", "path": path, "size": len(content), "oid": hashlib.sha1(content).hexdigest()}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        path, repos = unquote(url.path), self.server.repos
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if path == "/api/validate-yaml":
            return self.reply({})
        if path == "/api/repos/create":
            return self.create(json.loads(body))
        match = API.fullmatch(path) or FILE.fullmatch(path)
        repo = match and repos.get((match[1] or "model", match[2]))
        if not repo:
            return self.reply({}, 404, {"X-Error-Code": "RepoNotFound"})
        if match.re is FILE:
            return self.send_file(repo, match[3])
        if match[3] == "tree":
            return self.send_tree(repo, match[4] or "", "recursive=true" in url.query.lower())
        if match[3] == "paths-info":
            return self.reply([entry for entry in repo.entries() if entry["path"] in parse_qs(body.decode())["paths"]])
        if match[3] == "preupload":
            mode = {"uploadMode": "regular", "shouldIgnore": False}
            return self.reply({"files": [{"path": file["path"]} | mode for file in json.loads(body)["files"]]})
        if match[3] == "commit":
            return self.commit(repo, match[2], body)
        siblings = [{"rfilename": name} for name in repo.files]
        self.reply({"id": match[2], "sha": repo.commit, "private": repo.private, "siblings": siblings})

    do_HEAD = do_POST = do_GET

    def create(self, request):
        key = (request.get("type", "model"), f"{request['organization']}/{request['name']}")
        if key[0] == "space" and not self.server.has_paid_plan:
            return self.reply({"error": "Payment required"}, 402)
        if key in self.server.repos:
            return self.reply({"error": "It exists", "url": f"{self.server.url}/{key[1]}"}, 409)
        self.server.repos[key] = Repo(private=request.get("visibility") == "private")
        self.reply({"url": f"{self.server.url}/{key[1]}"})

    def commit(self, repo, name, body):
        repo.commits += 1
        for line in map(json.loads, body.splitlines()):
            if line["key"] == "file":
                repo.files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
            elif line["key"] == "deletedFile":
                del repo.files[line["value"]["path"]]
        self.reply({"commitUrl": f"{self.server.url}/{name}/commit/{repo.commit}", "commitOid": repo.commit})

    def send_tree(self, repo, folder, recursive):
        inside = re.escape(folder + "/" * bool(folder)) + (".+" if recursive else "[^/]+")
        entries = [entry for entry in repo.entries() if re.fullmatch(inside, entry["path"])]
        self.reply(entries) if entries or not folder else self.reply({}, 404, {"X-Error-Code": "EntryNotFound"})

    def send_file(self, repo, name):
        headers = {"X-Repo-Commit": repo.commit}
        if name not in repo.files:
            return self.reply({}, 404, headers | {"X-Error-Code": "EntryNotFound"})
        self.reply(repo.files[name], 200, headers | {"ETag": f'"{hashlib.sha1(repo.files[name]).hexdigest()}"'})

    def reply(self, content, status=200, headers=None):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def loopback_hub():
    """Yields a server with `url`, and `repos` by (kind, id)."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.repos, server.url = {}, f"http://127.0.0.1:{server.server_port}"
        server.has_paid_plan = True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
