"""A model's API on loopback, in the three forms that the hosts speak. Something else decides what the model says."""

import itertools
import json
import re
import threading
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

TOKENS_IN, TOKENS_OUT = 100, 10  # of each answer


class Call(NamedTuple):
    """A model's use of a tool. Its other kind of answer is plain text, which ends the turn."""

    tool: str
    arguments: dict
    namespace: str = ""


class Signed(str):
    """Text for which the API reports a model of its own choice, where its form has a place for that."""

    def by(self, model):
        self.model = model
        return self


class Refusal(NamedTuple):
    """An HTTP error in place of an answer."""

    status: int


class Request(NamedTuple):
    texts: list  # of all that the model was told, from the system prompt on
    news: list  # those since it last spoke
    tools: list
    model: str
    effort: str
    conversation: str  # the host's id for it

    @classmethod
    def of(cls, body, headers):
        messages = body.get("messages") or body["input"]
        spoken = [n for n, m in enumerate(messages) if m.get("role") == "assistant" or m.get("type") == "function_call"]
        heard = [message for number, message in enumerate(messages) if number not in spoken]
        return cls(
            list(_texts([body.get("system"), body.get("instructions"), heard])),
            list(_texts(messages[max(spoken, default=-1) + 1 :])),
            [tool.get("function", tool).get("name") for tool in body.get("tools", [])],
            body["model"],
            (body.get("output_config") or body.get("reasoning") or {}).get("effort") or body.get("reasoning_effort"),
            next((value for name, value in headers.items() if re.search("session.(id|affinity)", name, re.I)), None),
        )


def _texts(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, dict):
        yield from _texts([value.get(key) for key in ("content", "text", "output")])


def _anthropic_messages(answer, name):
    if isinstance(answer, Call):
        block = {"type": "tool_use", "id": name, "name": answer.tool, "input": {}}
        delta, reason = {"type": "input_json_delta", "partial_json": json.dumps(answer.arguments)}, "tool_use"
    else:
        block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": answer}, "end_turn"
    usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT}
    model = answer.model if isinstance(answer, Signed) else "scripted"
    message = {"id": name, "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def _openai_responses(answer, name):
    if isinstance(answer, Call):
        item = {
            "type": "function_call",
            "call_id": name,
            "name": answer.tool,
            "arguments": json.dumps(answer.arguments),
        }
        item.update({"namespace": answer.namespace} if answer.namespace else {})
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": answer}]}
    usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT, "total_tokens": TOKENS_IN + TOKENS_OUT}
    return [
        {"type": "response.created", "response": {"id": name}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": name, "usage": usage}},
    ]


def _chat_completions(answer, name):
    if isinstance(answer, Call):
        function = {"name": answer.tool, "arguments": json.dumps(answer.arguments)}
        delta, reason = (
            {"tool_calls": [{"index": 0, "id": name, "type": "function", "function": function}]},
            "tool_calls",
        )
    else:
        delta, reason = {"content": answer}, "stop"
    choice = {"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": reason}
    return [{"id": name, "choices": [choice], "usage": {"prompt_tokens": TOKENS_IN, "completion_tokens": TOKENS_OUT}}]


_FORMS = {"messages": _anthropic_messages, "responses": _openai_responses, "completions": _chat_completions}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        form = _FORMS.get(self.path.partition("?")[0].rpartition("/")[2])
        if form is None:
            return self.send_error(404)
        answer = self.server.answer(Request.of(json.loads(body), self.headers))
        if isinstance(answer, Refusal):
            return self.send_error(answer.status)
        events = form(answer, f"id_{next(self.server.numbers)}")
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in events:
            kind = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{kind}data: {json.dumps(event)}\n\n".encode())
        return None

    def log_message(self, *_):
        pass


class ModelServer(ThreadingHTTPServer):
    def __init__(self, think):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.think = think
        self.numbers = itertools.count()
        self.faults = []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, request):
        """A fault ends the turn, since a host would retry an HTTP error for minutes."""
        try:
            return self.think(request) if request.tools else "A title"
        except Exception:
            self.faults.append(traceback.format_exc())
            return "I am lost."
