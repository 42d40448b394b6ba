"""Getting the model's next reply, with a conversation that is kept short enough for it."""

from __future__ import annotations

from typing import Callable

from maestroctl.headless.chat import shortening
from maestroctl.headless.chat.conversation import Conversation
from maestroctl.headless.chat.endpoint import Caller, Refusal
from maestroctl.headless.chat.faults import FORBIDDEN, OVERFLOW
from maestroctl.headless.chat.reply import Reply
from maestroctl.headless.chat.shortening import Messages, shortened, size, size_of_exchanges
from maestroctl.headless.chat.window import Window
from maestroctl.headless.driver.contract import WorkerFailed
from maestroctl.record import Json


def next_reply(
    caller: Caller,
    window: Window,
    conversation: Conversation,
    body: Callable[[Messages], dict[str, Json]],
    needs_room: bool,
) -> Reply:
    """`needs_room` halves the exchanges first. A shorter form replaces the conversation only once it has been taken."""
    messages = conversation.messages
    used = size_of_exchanges(messages)
    room = window.room(size(body(messages)) - used)
    if used > room or needs_room:
        messages = shortened(messages, min(room, used) / 2)
    while True:
        request = body(messages)
        try:
            reply = caller.ask(request)
            break
        except Refusal as refusal:
            shorter = _next_to_try(messages, refusal)
            if size(shorter) >= size(messages):
                raise _failure(caller, conversation, request, refusal) from None
            if refusal.status == OVERFLOW:
                window.overflowed(size(request))
            caller.callbacks.tell("notice", f"{refusal} (trying a shorter conversation)")
            messages = shorter
    window.measure(size(request), reply.tokens("prompt_tokens"))
    if (saved := size(conversation.messages) - size(messages)) > 0:
        caller.callbacks.tell(
            "notice", f"the conversation was shortened by {saved:,} bytes, to fit the model's context"
        )
        conversation.replace(messages)
    return reply


def _next_to_try(messages: Messages, refusal: Refusal) -> Messages:
    """The messages to send after a refusal.

    Not every service says so when the trouble is length. What one has forbidden is not offered in another form.
    """
    if refusal.status == FORBIDDEN:
        return messages
    if refusal.status != OVERFLOW and (unbound := shortening.without_bound_thoughts(messages)) != messages:
        return unbound
    return shortened(messages, size_of_exchanges(messages) / 2)


def _failure(caller: Caller, conversation: Conversation, request: dict[str, Json], refusal: Refusal) -> WorkerFailed:
    """Take back what was refused, since a task goes on with the same conversation."""
    if refusal.status == OVERFLOW:
        caller.check_settings(request)
        conversation.replace(shortening.without_the_excess(conversation.messages))
        return WorkerFailed(f"the conversation cannot be made to fit the model's context: {refusal}")
    conversation.replace(shortening.without_the_refused(conversation.messages))
    return WorkerFailed(f"the service refused the conversation: {refusal}")
