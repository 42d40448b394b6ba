"""A run of `sdlc-main` with no rework, whose workers ask and reply at the length that a model does."""

import json

from crew import Crew, configure, seed_all
from designers import Designers

from metered_lead import MeteredLead, install

QUESTION = {
    "title": "Guests",
    "question": "Can a guest save a cart, or only a shopper who has signed in?",
    "why": "It decides whether a cart needs an owner, and what happens to it when a guest signs in.",
    "proposal": "Only signed-in shoppers. A guest is asked to sign in, and keeps the cart.",
    "alternatives": [{"label": "Guests too", "tradeoff": "Needs a cookie, an expiry, and a rule to merge two carts."}],
}
SENTENCE = (
    "A signed-in shopper can save one cart and load it again with the same total, and an empty cart is refused as 422. "
)
FINDING = "minor: The total is worked out twice. src/cart.py:42, `save` repeats the sum in `total`; call that.\n"


class Wordy(Crew):
    def __init__(self, repo):
        super().__init__(repo)
        asks = {"prd-questions.json": [_queue("guests", "expiry")], "hld-questions.json": [_queue("storage")]}
        self.designers = Designers(repo, asks)

    def __call__(self, action):
        """Give just the outputs that the step asks for."""
        given = super().__call__(action)
        prompt = (self.root / action["prompt_file"]).read_text() if action.get("prompt_file") else action["prompt"]
        summary = SENTENCE[:70] if "in ten words at most" in prompt else SENTENCE * 3
        wordy = {**given, "summary": summary, "findings": FINDING * 2}
        return {name: wordy[name] for name in action.get("outputs", ())}


def _queue(*ids):
    return json.dumps({"schema_version": 2, "questions": [{"id": id_, **QUESTION} for id_ in ids]})


def cost(repo):
    configure(repo.root, *seed_all(repo.root, "shop"))
    install(repo)
    return MeteredLead(repo, Wordy(repo)).drive("sdlc-main Let shoppers save a cart").figures()
