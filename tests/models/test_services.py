"""The Bedrock and OpenAI embedders, through the real SDKs against a loopback server."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from sted.errors import ModelUnavailable
from sted.models import cache
from sted.models.embedders import load_embedder

TITAN = "amazon.titan-embed-text-v2:0"
BOTH = pytest.mark.parametrize("name", [TITAN, "openai:small"])


def vector(text):
    return [text.count("a"), text.count("b"), 1]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, request))
        texts = request.get("input") or [request["inputText"]]
        if not all(text.strip() and len(text.encode()) <= 8192 for text in texts):
            status, reply = 400, {"message": "blank or too long"}
        elif "input" in request:
            data = [{"index": at, "embedding": vector(text)} for at, text in enumerate(texts)]
            status, reply = 200, {"data": data[::-1]}
        else:
            status, reply = 200, {"embedding": vector(texts[0])}
        status, reply = self.server.replies.pop() if self.server.replies else (status, reply)
        body = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Retry-After", "0.01")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.replies = [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", server.url)
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def both_shapes(embedding):
    return {"embedding": embedding, "data": [{"index": 0, "embedding": embedding}]}


@pytest.mark.parametrize(
    ("name", "path"),
    [
        (TITAN, "/model/amazon.titan-embed-text-v2%3A0/invoke"),
        (f"bedrock:{TITAN}", "/model/amazon.titan-embed-text-v2%3A0/invoke"),
        ("openai:small", "/v1/embeddings"),
    ],
)
def test_vectors_come_in_order_and_are_paid_for_once(name, path, server):
    texts = ["aa", "b", "aa", "", "\ud800", "abb"]
    expected = np.array([vector(text) for text in texts])
    expected = expected / np.linalg.norm(expected, axis=1, keepdims=True)
    assert load_embedder(name).embed(texts) == pytest.approx(expected)
    assert {path for path, _ in server.requests} == {path}
    assert sum(len(request.get("input", [0])) for _, request in server.requests) == 5
    server.requests.clear()
    cache.forget()
    assert load_embedder(name).embed(texts) == pytest.approx(expected)
    assert not server.requests


@BOTH
def test_a_long_text_is_pooled(name, server):
    [pooled] = load_embedder(name).embed(["a" + "語" * 9000 + "b"])
    assert pooled.min() > 0


def test_openai_requests_stay_within_its_limits(server):
    load_embedder("openai:small").embed([f"{number}" for number in range(600)])
    load_embedder("openai:small").embed([f"{number}" + "x" * 7900 for number in range(50)])
    inputs = [request["input"] for _, request in server.requests]
    assert sum(map(len, inputs)) == 650
    assert max(len("".join(texts)) for texts in inputs) <= 300_000


def test_gemini_gets_100_texts_at_most_and_may_leave_out_the_first_index(server):
    data = [{"index": 1, "embedding": [0, 1, 0]}, {"embedding": [1, 0, 0]}]
    server.replies = [(200, {"data": data})]
    assert load_embedder("openai:small").embed(["a", "b"]).tolist() == [[1, 0, 0], [0, 1, 0]]
    load_embedder("openai:small").embed([f"{number}" for number in range(250)])
    assert max(len(request["input"]) for _, request in server.requests) == 100


def test_azure_s_version_follows_the_path(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/openai/deployments/e?api-version=7")
    load_embedder("openai:small").embed(["a"])
    assert server.requests[0][0] == "/openai/deployments/e/embeddings?api-version=7"


def test_another_server_has_its_own_cache_and_needs_no_key(server, monkeypatch):
    load_embedder("openai:small").embed(["a"])
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/other")
    monkeypatch.delenv("OPENAI_API_KEY")
    load_embedder("openai:small").embed(["a"])
    assert [path for path, _ in server.requests] == ["/v1/embeddings", "/other/embeddings"]


@BOTH
@pytest.mark.slow
def test_throttling_is_retried(name, server):
    server.replies = [(429, {"message": "slow down", "__type": "ThrottlingException"})]
    assert load_embedder(name).embed(["a"]).shape == (1, 3)
    assert len(server.requests) == 2


@BOTH
def test_a_bad_reply_is_an_error_and_is_not_cached(name, server):
    bad_vectors = [None, [], [0, 0], [1, None], [[1], [2]], ["x"]]
    replies = [(403, {"message": "denied"}), (200, "<html>"), (200, {}), (200, {"data": []})]
    for reply in replies + [(200, both_shapes(embedding)) for embedding in bad_vectors]:
        server.replies = [reply]
        with pytest.raises(ModelUnavailable, match=name):
            load_embedder(name).embed(["a"])
    assert load_embedder(name).embed(["a"])[0] == pytest.approx([0.5**0.5, 0, 0.5**0.5])


def test_a_model_that_changed_size_is_noticed(server):
    load_embedder("openai:small").embed(["a"])
    server.replies = [(200, both_shapes([1, 2, 3, 4, 5]))]
    with pytest.raises(ModelUnavailable, match="different sizes"):
        load_embedder("openai:small").embed(["a", "b"])
