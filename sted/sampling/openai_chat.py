"""OpenAI's Chat Completions, and servers that copy it."""

import json
import os
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from sted.errors import InputError, ModelUnavailable
from sted.extras import require
from sted.replies.bodies import Reply, dig, listed, read_openai_chat
from sted.sampling.calls import Call, Options, Provider, failed
from sted.sampling.faults import judge_error, out_of_quota

# By the `owned_by` in a server's list of models. Hosted services refuse keys that they don't
# know, so these go only to a server that has been recognised.
_NO_CUTS = {
    "llamacpp": {"top_k": 0, "top_p": 1.0, "min_p": 0.0},
    "vllm": {"top_k": -1, "top_p": 1.0, "min_p": 0.0, "repetition_penalty": 1.0},
}
_HOSTED = ("api.openai.com", ".openai.azure.com")
_NOT_SETTINGS = ("n", "stream", "model", "messages", "tools")


class OpenAIChat(Provider):
    """Calls through the `openai` SDK, which reads OPENAI_API_KEY."""

    def __init__(self, target: str, options: Options) -> None:
        super().__init__(target, options)
        if taken := [name for name in _NOT_SETTINGS if name in options.extra]:
            raise InputError(f"extra can't set {taken[0]!r}: each call asks for one whole reply")
        self._url = (
            options.base_url or os.environ.get("OPENAI_BASE_URL") or "https://api.openai.com/v1"
        )
        try:
            parts = urlsplit(self._url)
        except ValueError as error:
            raise InputError(f"the base URL is not a URL: {error}") from None
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise InputError("the base URL must start with http:// or https:// and a host")
        self._address = (
            f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
        )
        self._hosted = parts.hostname.endswith(_HOSTED)
        if parts.hostname != "api.openai.com":
            self.settings["base_url"] = self._address  # two servers may share a model's name
        self.secrets = [parts.password or ""]
        self._client: Any = None

    def open(self, calls: Sequence[Call]) -> None:
        self._openai = openai = require("openai", "openai")
        key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not key and self._hosted:
            raise ModelUnavailable("there is no key: set OPENAI_API_KEY")
        self._client = openai.OpenAI(
            api_key=key or "none",
            base_url=self._url,
            timeout=self.options.timeout,
            max_retries=self.options.retries,
            http_client=openai.DefaultHttpxClient(event_hooks={"response": [_no_retry_on_quota]}),
        )
        if not self._hosted and (server := self._server()):
            self.backend = {"server": server}

    def close(self) -> None:
        if self._client is not None:
            self._client.close()

    def _server(self) -> str | None:
        try:
            brief = self._client.with_options(max_retries=0, timeout=min(10, self.options.timeout))
            models = listed(dig(json.loads(brief.models.with_raw_response.list().text), "data"))
        except (self._openai.OpenAIError, ValueError):
            return None  # many servers have no such list; the calls will say what is wrong
        # A proxy lists several servers' models, so the named one counts if it is there.
        named = [model for model in models if dig(model, "id") == self.target] or models
        owners = {str(dig(model, "owned_by")) for model in named}
        return owners.pop() if len(owners) == 1 and owners <= _NO_CUTS.keys() else None

    def _request(self, call: Call) -> dict[str, Any]:
        prompt = call.prompt
        # OpenAI's reasoning models refuse the old name, and Ollama reads no other.
        limit = "max_completion_tokens" if self._hosted else "max_tokens"
        chosen: dict[str, Any] = {
            "temperature": call.temperature,
            "top_p": self.options.top_p,
            "seed": call.seed,
            limit: self.options.max_tokens,
            "tools": [{"type": "function", "function": tool} for tool in prompt.tools] or None,
        }
        if prompt.schema is not None:
            described = {"name": "answer", "schema": prompt.schema}
            chosen["response_format"] = {"type": "json_schema", "json_schema": described}
        return {
            **_NO_CUTS.get(self.backend.get("server", ""), {}),
            **{name: value for name, value in chosen.items() if value is not None},
            **self.options.extra,
        }

    def answer(self, call: Call) -> Reply:
        openai = self._openai
        try:
            # Raw, because the SDK does not check a reply's shape, and hands back HTML as a str.
            text = self._client.chat.completions.with_raw_response.create(
                model=self.target, messages=call.prompt.chat, extra_body=self._request(call)
            ).text
        except openai.APIStatusError as error:
            return judge_error(error.status_code, _said(error.body), self.options.extra)
        except openai.APITimeoutError:
            return failed(f"the call timed out after {self.options.timeout:g} s")
        except openai.APIConnectionError as error:
            if type(error.__cause__).__name__ == "ConnectError":  # of httpx or httpx2
                raise ModelUnavailable(f"can't reach {self._address}: {error.__cause__}") from None
            return failed(f"the connection broke: {error.__cause__}")

        try:
            body = json.loads(text)
        except (ValueError, RecursionError):
            return failed(f"the response is not JSON: {text.strip()}")
        # Some proxies put the error, and its status, inside a 200.
        if (inside := dig(body, "error")) and not dig(body, "choices"):
            status = dig(inside, "code")
            return judge_error(
                status if type(status) is int else 200, _said(inside), self.options.extra
            )
        if dig(body, "system_fingerprint") == "fp_ollama":
            self.warnings.append(
                "Ollama cuts at top_k 40 unless a Modelfile says otherwise; a request can't lift it"
            )
        return read_openai_chat(body)


def _said(error: Any) -> str:
    if not isinstance(dig(error, "message"), str):
        return str(error)
    tags = dict.fromkeys(str(error[key]) for key in ("type", "code", "param") if error.get(key))
    return error["message"] + (f" [{', '.join(tags)}]" if tags else "")


def _no_retry_on_quota(response: Any) -> None:
    """An exhausted quota comes as a 429, which the SDK would otherwise wait on and repeat."""
    if response.status_code == 429 and out_of_quota(response.read().decode(errors="replace")):
        response.headers["x-should-retry"] = "false"
