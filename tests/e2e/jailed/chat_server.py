"""A scripted chat-completions endpoint on loopback.

    with ChatServer(call("exec", command="ls"), refusal(429), "Done. {}") as server:
        repo.raw("run", ..., "--runtime", "chat", **server.env)
    assert server.requests[-1].results == [...]

Each request takes the next answer of the script. An answer is text, a `Reply`, a `Raw` response, or a function from the
`Request` to one of those. A function that is last in the script answers every further request too.
After a refusal the client tries its settings on a conversation of one line. That takes no answer: it gets `trial`.
"""

import itertools
import json
import select
import threading
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

KEY = "dummy-key-0123456789"
USAGE = {"prompt_tokens": 10, "completion_tokens": 2, "cost": 0.01}
HANG = object()  # an answer: say nothing until the client hangs up
_ids = itertools.count(1)


class Request(NamedTuple):
    path: str
    headers: dict
    body: dict

    def said_by(self, role):
        return [message["content"] for message in self.body["messages"] if message["role"] == role]

    @property
    def system(self):
        return "\n".join(self.said_by("system"))

    @property
    def prompt(self):
        return self.said_by("user")[0]

    @property
    def results(self):
        return self.said_by("tool")

    @property
    def is_trial(self):
        return [message["role"] for message in self.body.get("messages", [])] == ["user"]

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.body.get("tools", [])]


class Raw(NamedTuple):
    body: str
    status: int = 200
    headers: dict = {}
    hangs: bool = False  # after the body


class Reply(NamedTuple):
    text: str = ""
    calls: tuple = ()  # each a tool's name, and its arguments as text
    finish: str = ""
    usage: dict = USAGE

    def chunks(self):
        """Text and arguments come in pieces, as they do from a real service."""
        deltas = [{"role": "assistant"}, *({"content": piece} for piece in _halves(self.text))]
        for index, whole in enumerate(self._tool_calls()):
            function = whole["function"]
            deltas.append({"tool_calls": [{**whole, "index": index, "function": {**function, "arguments": ""}}]})
            pieces = _halves(function["arguments"])
            deltas += [{"tool_calls": [{"index": index, "function": {"arguments": piece}}]} for piece in pieces]
        choices = [*({"delta": delta} for delta in deltas), {"delta": {}, "finish_reason": self._finish()}]
        return [*({"choices": [choice]} for choice in choices), {"choices": [], "usage": self.usage}]

    def streamed(self):
        return stream(*self.chunks(), "[DONE]")

    def cut(self):
        """All that the model says, and then no word that it has finished."""
        return stream(*self.chunks()[:-2])

    def plain(self):
        message = {"role": "assistant", "content": self.text or None, "tool_calls": self._tool_calls() or None}
        body = {"choices": [{"message": message, "finish_reason": self._finish()}], "usage": self.usage}
        return Raw(json.dumps(body, indent=1), headers={"Content-Type": "application/json"})

    def _finish(self):
        return self.finish or ("tool_calls" if self.calls else "stop")

    def _tool_calls(self):
        functions = ({"name": name, "arguments": arguments} for name, arguments in self.calls)
        return [{"id": f"call_{next(_ids)}", "type": "function", "function": function} for function in functions]


def _halves(text):
    return filter(None, [text[: len(text) // 2], text[len(text) // 2 :]])


def call(tool, /, **arguments):
    return Reply(calls=((tool, json.dumps(arguments)),))


def together(*replies):
    """Several calls in one reply."""
    return Reply(calls=tuple(each for reply in replies for each in reply.calls))


def stream(*chunks):
    events = (f"data: {chunk if isinstance(chunk, str) else json.dumps(chunk)}\n\n" for chunk in chunks)
    return Raw(": thinking\n\n" + "".join(events), headers={"Content-Type": "text/event-stream"})


def refusal(status, message="refused", retry_after=None, **more):
    headers = {"Content-Type": "application/json", **({"Retry-After": retry_after} if retry_after else {})}
    return Raw(json.dumps({"error": {"code": status, "message": message, **more}}), status, headers)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        raw = self.server.answer(Request(self.path, dict(self.headers), json.loads(body or "{}")))
        if raw is not HANG:
            self.send_response(raw.status)
            for name, value in raw.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(raw.body if isinstance(raw.body, bytes) else raw.body.encode())
        if raw is HANG or raw.hangs:
            self.server.hanging.set()
            select.select([self.connection], [], [])
            self.server.hung_up.set()

    do_GET = do_POST

    def log_message(self, *_):
        pass


class ChatServer(ThreadingHTTPServer):
    block_on_close = False

    def __init__(self, *script, trial="OK"):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = list(script)
        self.trial = trial
        self.requests, self.trials = [], []
        self.hanging, self.hung_up = threading.Event(), threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.env = {"LLM_BASE_URL": f"{self.url}/v1", "LLM_API_KEY": KEY, "LLM_MODEL": "scripted"}
        self._faults = []
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.005], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        assert not self._faults, self._faults[0]

    def _next_answer(self, request):
        if request.is_trial:
            self.trials.append(request)
            return self.trial
        self.requests.append(request)
        stays = len(self.script) == 1 and callable(self.script[0])
        return self.script[0] if stays else self.script.pop(0)

    def answer(self, request):
        """A fault of the script gets a status that no client retries, and fails the test at the end."""
        try:
            with self._lock:
                answer = self._next_answer(request)
            answer = answer(request) if callable(answer) else answer
        except Exception:
            self._faults.append(f"{traceback.format_exc()}\nin answer to {request.body.get('messages', [])[-1:]}")
            return refusal(401, "the script has no answer")
        answer = Reply(answer) if isinstance(answer, str) else answer
        return answer.streamed() if isinstance(answer, Reply) else answer
