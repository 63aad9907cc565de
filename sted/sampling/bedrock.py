"""Amazon Bedrock's Converse API."""

import json
from collections.abc import Sequence
from typing import Any

from sted.errors import ModelUnavailable
from sted.extras import require
from sted.replies.bodies import Reply, dig, read_bedrock_converse
from sted.sampling.calls import DEFAULT_WORKERS, Call, Provider, failed
from sted.sampling.faults import judge_error


class Bedrock(Provider):
    """Calls through boto3, which finds the credentials and the region."""

    _client: Any = None

    def open(self, calls: Sequence[Call]) -> None:
        boto3 = require("boto3", "bedrock")
        self._errors = require("botocore.exceptions", "bedrock")
        config = require("botocore.config", "bedrock").Config(
            retries={"mode": "standard", "total_max_attempts": self.options.retries + 1},
            read_timeout=self.options.timeout,
            max_pool_connections=self.options.concurrency or DEFAULT_WORKERS,
        )
        try:
            session = boto3.Session()
            self._client = session.client(
                "bedrock-runtime", endpoint_url=self.options.base_url, config=config
            )
            # An error about a signature quotes the request's headers.
            if credentials := session.get_credentials():
                frozen = credentials.get_frozen_credentials()
                self.secrets = [frozen.access_key, frozen.secret_key, frozen.token or ""]
        except self._errors.NoRegionError:
            raise ModelUnavailable("there is no AWS region: set AWS_DEFAULT_REGION") from None
        except (self._errors.BotoCoreError, self._errors.ClientError, ValueError) as error:
            raise ModelUnavailable(f"can't make a Bedrock client: {error}") from None
        if calls[0].seed is not None:
            self.warnings.append("Bedrock takes no seed, so none was sent")

    def close(self) -> None:
        if self._client is not None:
            self._client.close()

    def _request(self, call: Call) -> dict[str, Any]:
        prompt = call.prompt
        inference = {
            "temperature": call.temperature,
            "topP": self.options.top_p,
            "maxTokens": self.options.max_tokens,
        }
        request = {
            "modelId": self.target,
            "messages": [
                {"role": turn["role"], "content": [{"text": turn["content"]}]}
                for turn in prompt.messages
            ],
            "system": prompt.system and [{"text": prompt.system}],
            "inferenceConfig": {
                key: value for key, value in inference.items() if value is not None
            },
            "toolConfig": prompt.tools and {"tools": [_tool(tool) for tool in prompt.tools]},
            "additionalModelRequestFields": dict(self.options.extra),
        }
        if prompt.schema is not None:
            structure = {"jsonSchema": {"name": "answer", "schema": json.dumps(prompt.schema)}}
            request["outputConfig"] = {
                "textFormat": {"type": "json_schema", "structure": structure}
            }
        return {key: value for key, value in request.items() if value}

    def answer(self, call: Call) -> Reply:
        errors = self._errors
        try:
            body = self._client.converse(**self._request(call))
        except errors.ClientError as error:
            said = (
                f"{dig(error.response, 'Error', 'Code')}: {dig(error.response, 'Error', 'Message')}"
            )
            status = dig(error.response, "ResponseMetadata", "HTTPStatusCode")
            return judge_error(status, said, self.options.extra)
        except (errors.ReadTimeoutError, errors.ConnectTimeoutError) as error:
            return failed(f"the call timed out: {error}")
        except (errors.NoCredentialsError, errors.CredentialRetrievalError) as error:
            raise ModelUnavailable(f"there are no AWS credentials: {error}") from None
        except (
            errors.EndpointConnectionError,
            errors.ProxyConnectionError,
            errors.SSLError,
        ) as error:
            raise ModelUnavailable(f"can't reach Bedrock: {error}") from None
        return read_bedrock_converse(body)


def _tool(tool: dict[str, Any]) -> dict[str, Any]:
    named = {key: value for key, value in tool.items() if key != "parameters"}
    return {"toolSpec": {**named, "inputSchema": {"json": tool["parameters"]}}}
