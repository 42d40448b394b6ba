"""Stands in for `claude`, `codex` or `opencode`. Each turn plays the next list of acts in turns.json.

An act is an event to send, a text for stderr, a code to exit with, or None to hang. All that it is asked goes to
asked.jsonl.
"""

import json
import os
import queue
import sys
import threading
from pathlib import Path


def note(**facts):
    with open("asked.jsonl", "a") as file:
        file.write(json.dumps(facts) + "\n")


def play(send):
    acts, *later = json.loads(Path("turns.json").read_text())
    Path("turns.json").write_text(json.dumps(later))
    for act in acts:
        if act is None:
            threading.Event().wait()
        elif isinstance(act, int):
            os._exit(act)
        elif isinstance(act, str):
            print(act, file=sys.stderr, flush=True)
        else:
            send(act)


def serve():
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    prompts, replies = queue.SimpleQueue(), queue.SimpleQueue()
    answers = {
        "GET /agent": [{"name": "build", "permission": []}],
        "POST /session": {"id": "c1"},
        "GET /session/c1/message?limit=1": [{"info": {"finish": "stop"}, "parts": [{"type": "text", "text": "{}"}]}],
    }

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
            note(request=f"{self.command} {self.path}", body=body)
            self.send_response(404 if self.command == "PATCH" else 200)
            self.end_headers()
            if self.path == "/event":
                self.send({"type": "server.connected"})
                prompts.get()
                return play(self.send)
            for ending, heard in (("/prompt_async", prompts), ("/reply", replies)):
                if self.path.endswith(ending):
                    heard.put(body)
            return self.wfile.write(json.dumps(answers.get(f"{self.command} {self.path}")).encode())

        def send(self, event):
            text = json.dumps(event).replace("$PASSWORD", os.environ["OPENCODE_SERVER_PASSWORD"])
            self.wfile.write(f"data: {text}\n\n".encode())
            if event["type"] == "permission.asked":
                replies.get()

        do_GET = do_POST = do_PATCH = answer

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    print(f"opencode server listening on http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()


note(argv=sys.argv[1:], pid=os.getpid(), stdin=sys.stdin.read())
if "--bad" in sys.argv:
    sys.exit("no such option: --bad")
if sys.argv[1] == "serve":
    serve()
play(lambda event: print(json.dumps(event), flush=True))
