"""An MCP server with bad manners. Its arguments are pairs of a method and the JSON of the reply to give instead.

The method `pages` gives the pages of its tools, each with the cursor that it is `at`.
"""

import json
import os
import sys

GIVEN = dict(zip(sys.argv[1::2], map(json.loads, sys.argv[2::2])))
PAGES = {
    None: {"tools": [{"name": "echo", "annotations": {"readOnlyHint": True}}, {"name": "reply"}], "nextCursor": "2"},
    "2": {"tools": [{"name": name} for name in ("hold", "die", "heard", "facts", "flood", "mute", "deafen")]},
}
PAGES = {page.pop("at"): page for page in GIVEN.pop("pages", [])} or PAGES
heard, held = [], []


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def say(number, text):
    send(id=number, result={"content": [{"type": "text", "text": text}]})


def call(number, name, arguments):
    if name == "hold":  # until there are so many, and then the last is answered first
        held.append((number, arguments["text"]))
        for each in [held.pop() for _ in range(len(held))] if len(held) == arguments["until"] else []:
            say(*each)
    elif name == "die":
        os.system("sleep 600 & echo $! >pids")  # it keeps the pipes open
        sys.exit("out of\ncheese")
    elif name == "mute":
        os.close(1)
    elif name == "deafen":
        say(number, "deaf")
        os.system("sleep 600")
    elif name == "reply":
        send(id=number, **arguments)
    else:
        facts = {"env": dict(os.environ), "cwd": os.getcwd(), "pid": os.getpid()}
        answers = {"heard": heard, "facts": facts, "flood": "x" * arguments.get("size", 0)}
        say(number, json.dumps(answers.get(name, arguments), ensure_ascii=False))


sys.stdout.buffer.write(b'Welcome \xff\n\n[1]\n{"level": "info", "id": 1, "result": {}}\n{not json\n')
print("chatter " * 20_000, file=sys.stderr)
for line in sys.stdin:
    message = json.loads(line)
    heard.append(message)
    method, number, params = message.get("method"), message.get("id"), message.get("params")
    if method in GIVEN:
        if GIVEN[method]:
            send(id=number, **GIVEN[method])
    elif method == "initialize":
        send(id=number, method="ping")  # its own request, by the very id that ours has
        send(id="r", method="roots/list")
        send(method="notifications/message", params={"data": "hello"})
        send(id=999, result={})
        print("Loading...", end="")
        send(id=number, result={"protocolVersion": "2024-11-05", "capabilities": {"tools": {}}})
    elif method == "tools/list":
        page = PAGES.get(params.get("cursor"))
        send(id=number, **({"result": page} if page else {"error": {"code": -32602, "message": "bad cursor"}}))
    elif method == "tools/call":
        call(number, params["name"], params["arguments"])
