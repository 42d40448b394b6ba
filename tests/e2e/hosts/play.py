"""Play conversations in a real host, in the current project, and print what the scripted model saw.

Its arguments are a host, and a JSON list of conversations: each a class of `actors`, and then the person's messages.
"""

import json
import sys

import actors
import jail
from model_server import ModelServer
from programs import PROGRAMS


def main(host, conversations):
    jail.insist_on_being_inside()
    model = actors.Model()
    server = ModelServer(model.think)
    program, served = PROGRAMS[host](server.url), []
    for actor, *messages in json.loads(conversations):
        lead = getattr(actors, actor)(program, model)
        model.lead, program.conversation = lead.converse(), None
        for message in messages:
            skill, _, rest = message[1:].partition(" ")
            program.turn(*((rest, skill) if message.startswith("/") else (message,)))
            if server.faults:
                sys.exit(server.faults[0])
            served.append(list(lead.served))
    print(json.dumps({"served": served, "heard": model.heard, "first_requests": model.first_requests}))


if __name__ == "__main__":
    main(*sys.argv[1:])
