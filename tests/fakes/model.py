"""A model server on loopback that speaks Chat Completions, OpenAI's Responses and Anthropic's Messages."""

import asyncio
import json
from dataclasses import dataclass

from aiohttp import web

from .server import Server


@dataclass
class Call:
    name: str
    arguments: object

    @property
    def text(self):
        return self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments)


@dataclass
class Seen:
    """A request, with its dialect's messages as (role, text). A tool's call and result have roles of their own."""

    path: str
    headers: dict
    body: dict
    lines: list

    @property
    def text(self):
        return "\n".join(text for _, text in self.lines)

    @property
    def tools(self):
        return [tool.get("function", tool)["name"] for tool in self.body.get("tools", [])]


def _text(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content or [])


class FakeModel(Server):
    """Answers from `script`, then by `respond(seen)`. An answer is text, a Call, an HTTP status or "hang"."""

    key = "sk-fake-model-key"

    def __init__(self, *script, respond=lambda seen: "Fine."):
        super().__init__()
        self.script, self.respond, self.seen = list(script), respond, []
        self.app.router.add_get("/{_:.*}models", self._models)
        for path, dialect in {"chat/completions": _Chat, "responses": _Responses, "messages": _Messages}.items():
            self.app.router.add_post("/{_:.*}" + path, self._handler(dialect))

    def settings(self, provider="openai_compatible", **others):
        return {"provider": provider, "model": "fake", "base_url": f"{self.url}/v1", "api_key": self.key} | others

    def _refusal(self, request):
        given = [
            request.headers.get(name, "").removeprefix("Bearer ") for name in ("Authorization", "x-api-key", "api-key")
        ]
        if self.is_down:
            return web.json_response({"error": {"message": "down"}}, status=503, headers={"retry-after-ms": "1"})
        if self.key and self.key not in given:
            return web.json_response({"error": {"message": f"Incorrect API key: {max(given)}"}}, status=401)
        return None

    async def _models(self, request):
        self.calls.append("models")
        refusal = self._refusal(request)
        return web.json_response({"data": [{"id": "fake"}], "has_more": False}) if refusal is None else refusal

    def _handler(self, dialect):
        async def handle(request):
            body = await request.json()
            self.calls.append("answer")
            if (refusal := self._refusal(request)) is not None:
                return refusal
            lines, calls, results = dialect.read(body)
            if calls != results or len(set(calls)) < len(calls) or not all(text for _, text in lines):
                self.violations.append(f"tool calls {calls} with results {results}, or an empty message: {lines}")
                return web.json_response({"error": {"message": "invalid history"}}, status=400)
            self.seen.append(seen := Seen(request.path_qs, dict(request.headers), body, lines))
            answer = self.script.pop(0) if self.script else self.respond(seen)
            answer = await answer if asyncio.iscoroutine(answer) else answer
            if answer == "hang":
                await asyncio.Event().wait()
            if isinstance(answer, int):
                return web.json_response({"error": {"message": "no"}}, status=answer, headers={"retry-after-ms": "1"})
            return web.json_response(dialect.write(answer))

        return handle


class _Chat:
    @staticmethod
    def read(body):
        lines, calls, results = [], [], []
        for message in body["messages"]:
            if message["role"] == "tool":
                results.append(message["tool_call_id"])
            if message.get("content") or not message.get("tool_calls"):
                lines.append((message["role"], _text(message["content"])))
            for call in message.get("tool_calls", []):
                calls.append(call["id"])
                lines.append(("call", f"{call['function']['name']} {call['function']['arguments']}"))
        return lines, calls, results

    @staticmethod
    def write(answer):
        message = {"role": "assistant", "content": answer}
        if isinstance(answer, Call):
            call = {"id": "call_0", "type": "function", "function": {"name": answer.name, "arguments": answer.text}}
            message = {"role": "assistant", "content": None, "tool_calls": [call]}
        return {
            "id": "c",
            "object": "chat.completion",
            "created": 1,
            "model": "fake",
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18},
        }


class _Responses:
    @staticmethod
    def read(body):
        lines, calls, results = [("system", body["instructions"])] if body.get("instructions") else [], [], []
        for item in body["input"]:
            if item.get("type") == "function_call":
                calls.append(item["call_id"])
                lines.append(("call", f"{item['name']} {item['arguments']}"))
            elif item.get("type") == "function_call_output":
                results.append(item["call_id"])
                lines.append(("tool", _text(item["output"])))
            else:
                lines.append((item["role"].replace("developer", "system"), _text(item["content"])))
        return lines, calls, results

    @staticmethod
    def write(answer):
        if isinstance(answer, Call):
            item = {
                "type": "function_call",
                "id": "fc",
                "call_id": "call_0",
                "name": answer.name,
                "arguments": answer.text,
            }
        else:
            content = [{"type": "output_text", "text": answer, "annotations": []}]
            item = {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": content}
        usage = {"input_tokens": 11, "output_tokens": 7, "total_tokens": 18}
        usage |= {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
        return {
            "id": "r",
            "object": "response",
            "created_at": 1,
            "model": "fake",
            "status": "completed",
            "output": [item],
            "usage": usage,
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
        }


class _Messages:
    @staticmethod
    def read(body):
        lines, calls, results = [("system", _text(body["system"]))] if body.get("system") else [], [], []
        for message in body["messages"]:
            for part in message["content"]:
                if part["type"] == "tool_use":
                    calls.append(part["id"])
                    lines.append(("call", f"{part['name']} {json.dumps(part['input'])}"))
                elif part["type"] == "tool_result":
                    results.append(part["tool_use_id"])
                    lines.append(("tool", _text(part["content"])))
                else:
                    lines.append((message["role"], part["text"]))
        return lines, calls, results

    @staticmethod
    def write(answer):
        part = {"type": "text", "text": answer}
        if isinstance(answer, Call):
            part = {"type": "tool_use", "id": "toolu_0", "name": answer.name, "input": answer.arguments}
        return {
            "id": "m",
            "type": "message",
            "role": "assistant",
            "model": "fake",
            "content": [part],
            "stop_reason": "end_turn",
            "usage": {"input_tokens": 11, "output_tokens": 7},
        }
