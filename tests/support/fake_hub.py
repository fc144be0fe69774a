"""The part of the Hugging Face Hub's HTTP API that the real client needs to upload and download, on loopback."""

import base64
import hashlib
import json
import os
import re
import threading
import warnings
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from huggingface_hub import close_session, constants

_REPO_ID = r"(?P<repo_id>[\w-]+/[\w.-]+)"
_API_PATTERN = re.compile(rf"/api/(?P<repo_type>\w+)/{_REPO_ID}(?:/(?P<action>[\w-]+)/[^/]+(?:/(?P<file_name>.+))?)?")
_FILE_PATTERN = re.compile(rf"/(?:(?P<repo_type>datasets)/)?{_REPO_ID}/(?P<action>resolve)/[^/]+/(?P<file_name>.+)")
_CLIENT_ENVIRONMENT = {"HF_TOKEN": "fake-token", "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}


class FakeHubHandler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def send_reply(self, body, status=200, **headers):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content_Length": len(body), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def dispatch_request(self):
        path = unquote(urlsplit(self.path).path)
        server = self.server
        server.request_paths.append(path)
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if server.failing_path_part is not None and server.failing_path_part in path:
            if server.failure_status is None:
                return server.is_stopping.wait()
            return self.send_reply({}, server.failure_status, **server.failure_headers)
        if path == "/api/repos/create":
            request = json.loads(self.body)
            repo_id = f"{request['organization']}/{request['name']}"
            server.repos.setdefault(f"models/{repo_id}", {})
            return self.send_reply({"url": f"{server.url}/{repo_id}"})
        if path == "/api/validate-yaml":
            return self.send_reply({})
        if path.startswith("/lfs/"):
            server.lfs_objects[path.removeprefix("/lfs/")] = self.body
            return self.send_reply(b"")
        if path.endswith("/info/lfs/objects/batch"):
            lfs_objects = [
                {**lfs_object, "actions": {"upload": {"href": f"{server.url}/lfs/{lfs_object['oid']}"}}}
                for lfs_object in json.loads(self.body)["objects"]
            ]
            return self.send_reply({"transfer": "basic", "objects": lfs_objects})
        match = _API_PATTERN.fullmatch(path) or _FILE_PATTERN.fullmatch(path)
        self.files = match and server.repos.get(f"{match['repo_type'] or 'models'}/{match['repo_id']}")
        if self.files is None:
            return self.send_reply({"error": "Repository not found"}, 404, X_Error_Code="RepoNotFound")
        self.repo_id = match["repo_id"]
        self.file_name = match["file_name"]
        return getattr(self, f"handle_{(match['action'] or 'revision').replace('-', '_')}")()

    do_GET = do_HEAD = do_POST = do_PUT = dispatch_request

    @property
    def commit_hash(self):
        return hashlib.sha1(repr(sorted(self.list_entries(), key=str)).encode()).hexdigest()

    def list_entries(self):
        return [
            {"type": "file", "path": name, "size": len(content), "oid": hashlib.sha1(content).hexdigest()}
            for name, content in self.files.items()
        ]

    def handle_revision(self):
        siblings = [{"rfilename": name} for name in self.files]
        self.send_reply({"id": self.repo_id, "sha": self.commit_hash, "siblings": siblings})

    def handle_tree(self):
        if self.file_name:
            return self.send_reply({}, 404, X_Error_Code="EntryNotFound")
        return self.send_reply(self.list_entries())

    def handle_paths_info(self):
        self.send_reply([entry for entry in self.list_entries() if entry["path"] in unquote(self.body.decode())])

    def handle_resolve(self):
        if self.file_name not in self.files:
            return self.send_reply({}, 404, X_Error_Code="EntryNotFound", X_Repo_Commit=self.commit_hash)
        content = self.files[self.file_name]
        return self.send_reply(content, ETag=f'"{hashlib.sha1(content).hexdigest()}"', X_Repo_Commit=self.commit_hash)

    def handle_preupload(self):
        names = [file["path"] for file in json.loads(self.body)["files"]]
        modes = {name: "lfs" if name.endswith(".safetensors") else "regular" for name in names}
        self.send_reply({"files": [{"path": name, "uploadMode": modes[name], "shouldIgnore": False} for name in names]})

    def handle_commit(self):
        for line in map(json.loads, self.body.splitlines()):
            if line["key"] == "file":
                self.files[line["value"]["path"]] = base64.b64decode(line["value"]["content"])
            elif line["key"] == "lfsFile":
                self.files[line["value"]["path"]] = self.server.lfs_objects[line["value"]["oid"]]
        commit_url = f"{self.server.url}/{self.repo_id}/commit/{self.commit_hash}"
        self.send_reply({"commitUrl": commit_url, "commitOid": self.commit_hash})


class FakeHub(ThreadingHTTPServer):
    """`repos` maps `models/org/name` and `datasets/org/name` to the content of each file."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), FakeHubHandler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos = {}
        self.lfs_objects = {}
        self.request_paths = []
        self.failing_path_part = None
        self.is_stopping = threading.Event()

    def add_model(self, repo_id, directory):
        self.repos[f"models/{repo_id}"] = {path.name: path.read_bytes() for path in Path(directory).iterdir()}

    def set_failure(self, path_part, status, **headers):
        """Respond with `status` to requests whose path contains `path_part`, or never respond if it is `None`."""
        self.failing_path_part = path_part
        self.failure_status = status
        self.failure_headers = headers

    def build_environment(self, cache_directory):
        """Return the environment of a process that uses this server and an empty cache."""
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        return {
            **inherited,
            **_CLIENT_ENVIRONMENT,
            "HF_ENDPOINT": self.url,
            "HF_HOME": str(cache_directory),
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_HUB_DISABLE_XET": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
        }


@contextmanager
def serve_fake_hub(cache_directory):
    """Run a `FakeHub`, and point this process's Hub client at it and at an empty cache."""
    with FakeHub() as hub, pytest.MonkeyPatch.context() as patch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Use 'content=", DeprecationWarning)  # the client's own LFS upload
        client_constants = {
            "ENDPOINT": hub.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": hub.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HUB_CACHE": str(cache_directory),
            "HF_HUB_DISABLE_TELEMETRY": True,
            "HF_HUB_DISABLE_XET": True,
            "HF_HUB_DOWNLOAD_TIMEOUT": 30,
            "HF_HUB_ETAG_TIMEOUT": 30,
            "HF_HUB_OFFLINE": False,
        }
        for name, value in client_constants.items():
            patch.setattr(constants, name, value)
        patch.setattr("transformers.utils.hub._hf_api", None)  # a shared client, which stores its endpoint
        for name, value in _CLIENT_ENVIRONMENT.items():
            patch.setenv(name, value)
        close_session()  # the client reads the proxy variables when it is created
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield hub
        finally:
            hub.is_stopping.set()
            hub.shutdown()
            close_session()
