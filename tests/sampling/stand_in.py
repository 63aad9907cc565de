"""A loopback server that answers as OpenAI and Bedrock do, well or badly, for the real SDKs.

with StandIn(lambda request: chat('{"a": 1}')) as server:
    sted.sample(["Hi"], "openai:any", base_url=server.url + "/v1")
"""

import json
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass(frozen=True)
class Request:
    number: int  # from 1, in order of arrival
    path: str
    headers: dict[str, str]
    body: Any


@dataclass(frozen=True)
class Response:
    body: Any = None  # bytes go as they are, and anything else as JSON
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    delay: float = 0
    hang_up: bool = False


class StandIn:
    """Answers each POST with `respond(request)`, and keeps the requests."""

    def __init__(self, respond=None, *, models=None):
        self.respond = respond or good
        self.models = models  # what GET /v1/models lists; None for a 404
        self.requests = []
        self.most_at_once = 0
        self._active = 0
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def serve(self, path, headers, body):
        with self._lock:
            request = Request(len(self.requests) + 1, path, headers, body)
            self.requests.append(request)
            self._active += 1
            self.most_at_once = max(self.most_at_once, self._active)
        response = self.respond(request)
        self._closing.wait(response.delay)
        with self._lock:
            self._active -= 1
        return response


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        models = self.server.stand_in.models
        self._send(Response({"object": "list", "data": models}, 404 if models is None else 200))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.stand_in.serve(self.path, headers, body)
        if not response.hang_up:
            self._send(response)

    def _send(self, response):
        body = response.body
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        usual = {"Content-Type": "application/json", "Content-Length": str(len(data))}
        try:
            self.send_response(response.status)
            for name, value in (usual | response.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(data)
        except ConnectionError:
            pass  # the client gave up waiting

    def log_message(self, *_):
        pass


def good(request, text='{"ok": true}'):
    """A whole reply, in the shape of the service that was asked."""
    if request.path.endswith("/responses"):
        return responses([{"type": "message", "content": [{"type": "output_text", "text": text}]}])
    return converse([{"text": text}]) if request.path.endswith("/converse") else chat(text)


def responses(items, status="completed", **body):
    usage = {"input_tokens": 7, "output_tokens": 3, "total_tokens": 10}
    head = {"id": f"resp_{uuid.uuid4().hex}", "object": "response", "status": status}
    return Response({**head, "output": items, "usage": usage, **body})


def chat(content, finish_reason="stop", *, body=(), **message):
    choice = {"message": {"role": "assistant", "content": content, **message}}
    return Response(
        {
            "id": f"chatcmpl-{uuid.uuid4().hex}",
            "object": "chat.completion",
            "choices": [{"index": 0, "finish_reason": finish_reason, **choice}],
            "usage": {"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 10},
            **dict(body),
        }
    )


def chat_error(status, message, code=None, param=None):
    error = {"message": message, "type": "invalid_request_error", "code": code, "param": param}
    return Response({"error": error}, status, {"retry-after-ms": "1"})


def converse(blocks, stop_reason="end_turn"):
    return Response(
        {
            "output": {"message": {"role": "assistant", "content": blocks}},
            "stopReason": stop_reason,
            "usage": {"inputTokens": 7, "outputTokens": 3, "totalTokens": 10},
            "metrics": {"latencyMs": 1},
        },
        headers={"x-amzn-RequestId": str(uuid.uuid4())},
    )


def converse_error(status, name, message):
    return Response({"message": message}, status, {"x-amzn-ErrorType": name})
