"""An S3 server and a web server, both on loopback. Nothing else is contacted."""

import logging
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="package", autouse=True)
def _only_loopback():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("no_proxy", "127.0.0.1")
        yield


@pytest.fixture(scope="package")
def s3_server(_only_loopback):
    from moto.server import DomainDispatcherApplication, create_backend_app
    from werkzeug.serving import make_server

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    app = DomainDispatcherApplication(create_backend_app)
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()


@pytest.fixture(scope="package")
def keys(s3_server):
    return {
        "key": "dummy-key-id",
        "secret": "dummy-secret",
        "endpoint_url": f"http://127.0.0.1:{s3_server.port}",
        "client_kwargs": {"region_name": "us-east-1"},
    }


@pytest.fixture
def ranges(s3_server, monkeypatch):
    """The requests for ranges that S3 has `seen`. `fault` may name a way to spoil each answer."""
    app, ranges = s3_server.app, SimpleNamespace(seen=[], fault=lambda request: None)

    def answer(environ, start_response):
        if not (asked := re.match(r"bytes=(\d+)-(\d+)", environ.get("HTTP_RANGE", ""))):
            return app(environ, start_response)
        first, last = map(int, asked.groups())
        request = SimpleNamespace(
            name=environ["PATH_INFO"].rpartition("/")[2],
            size=last + 1 - first,
        )
        ranges.seen.append(request)
        if (fault := ranges.fault(request)) == "refused":
            start_response("403 Forbidden", [])
            return [b""]
        body = b"".join(app(environ, start_response))
        return [body[:500] if fault == "cut" else body]

    monkeypatch.setattr(s3_server, "app", answer)
    return ranges


@pytest.fixture
def bucket(keys):
    import s3fs

    store, name = (
        s3fs.S3FileSystem(**keys, skip_instance_cache=True, use_listings_cache=False),
        uuid.uuid4().hex,
    )
    store.call_s3("create_bucket", Bucket=name)
    return SimpleNamespace(
        url=f"s3://{name}",
        put=lambda key, content: store.pipe_file(f"{name}/{key}", content),
        get=lambda key: store.cat_file(f"{name}/{key}"),
        names=lambda: [key.partition("/")[2] for key in store.find(name)],
    )


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_HEAD(self):
        self._start()

    def do_GET(self):
        web, body = self.server, self._start()
        web.before_body(body)
        if web.drops and len(body) > 1000:
            web.drops -= 1
            body, self.close_connection = body[:500], True
        web.sent.append(len(body))
        self.wfile.write(body)

    def _start(self):
        web = self.server
        whole = body = web.files.get(self.path.partition("?")[0], b"")
        asked = web.has_ranges and re.match(r"bytes=(\d+)-(\d+)", self.headers["Range"] or "")
        self.send_response(web.status or (404 if not whole else 206 if asked else 200))
        if asked:
            body = whole[int(asked[1]) : int(asked[2]) + 1]
            self.send_header("Content-Range", f"bytes {asked[1]}-{asked[2]}/{len(whole)}")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", f'"{hash(whole)}"')
        self.end_headers()
        return body

    def log_message(self, *_):
        pass


@pytest.fixture
def web():
    """It serves `files`, notes the bytes `sent`, and breaks off its next `drops` long answers."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler, bind_and_activate=False) as server:
        server.request_queue_size = 64
        server.server_bind()
        server.server_activate()
        vars(server).update(
            files={}, sent=[], drops=0, status=None, has_ranges=True, block_on_close=False
        )
        server.before_body = server.handle_error = lambda *_: None
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
