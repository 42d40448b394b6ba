"""The built-in agent as the worker, on any chat-completions endpoint."""

from __future__ import annotations

from maestroctl.errors import Usage
from maestroctl.headless.chat import endpoint
from maestroctl.headless.chat.agent import Agent, Means
from maestroctl.headless.chat.conversation import Conversation
from maestroctl.headless.chat.http_client import CancellableHttp
from maestroctl.headless.chat.toolbox import Toolbox
from maestroctl.headless.driver.contract import Job, Options, Runtime, Unavailable, Worker
from maestroctl.system.processes.tree import ProcessTree
from maestroctl.system.project import Project


class Chat(Runtime):
    KEYS = (endpoint.KEY,)

    def __init__(self, project: Project, options: Options, processes: ProcessTree) -> None:
        super().__init__(project, options, processes)
        if options.host_args:
            raise Usage("usage", "the runtime `chat` has no use for --host-arg", "Leave it out.")
        self.toolbox = Toolbox(project, processes, options.allow)
        self.endpoint = endpoint.Endpoint()

    def worker(self, job: Job) -> Worker:
        model = job.model or self.options.model or self.endpoint.model
        return _Chatting(Means(self.endpoint, self.toolbox, CancellableHttp()), job._replace(model=model))


class _Chatting(Worker):
    def __init__(self, means: Means, job: Job) -> None:
        self.means = means
        self.job = job
        self.agent: Agent | None = None

    def say(self, text: str) -> str:
        if not self.job.model:
            raise Unavailable("the runtime `chat` has no model", f"Set {endpoint.MODEL}, or give --model.")
        self.agent = self.agent or Agent(self.means, self.job, Conversation.of(self.job))
        return self.agent.take_turn(text)

    def resume(self, text: str) -> str:
        conversation = Conversation.of(self.job)
        last = conversation.messages[-1] if conversation.messages else {}
        if last.get("role") != "assistant" or last.get("tool_calls") or not (last.get("content") or "").strip():
            return self.say(text)
        conversation.end_turn()
        return str(last["content"])

    def stop(self) -> None:
        self.means.http.hang_up()


RUNTIME = Chat
