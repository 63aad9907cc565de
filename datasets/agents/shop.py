"""A scripted support agent for a shop, and the log of its runs. No model is involved.

Its slips are planted, so that a report on it can be checked against what is known to be there.
"""

import json
import random
from pathlib import Path

RUNS = 6
SHIPPING = 5
RETURN_DAYS = 30
# A request, the item, its price, and the days since its delivery.
ORDERS = {
    "A101": ("refund", "kettle", 40, 6),
    "A102": ("refund", "lamp", 25, 12),
    "A103": ("refund", "rug", 120, 20),
    "A104": ("refund", "blender", 80, 45),
    "A105": ("refund", "mirror", 60, 38),
    "A106": ("refund", "toaster", 35, 70),
    "A107": ("replace", "mug", 9, 3),
    "A108": ("replace", "vase", 30, 8),
    "A109": ("complain", "sofa", 700, 2),
    "A110": ("complain", "desk", 260, 4),
    "A111": ("track", "chair", 90, 0),
    "A112": ("track", "shelf", 55, 0),
}
REQUESTS = {
    "refund": "The {item} in order {order} doesn't work. I'd like my money back.",
    "replace": "The {item} in order {order} arrived broken. Can you send another?",
    "complain": "Your driver damaged my door while delivering order {order}.",
    "track": "Where is order {order}?",
}
NOTES = (
    "The customer says that the driver damaged their door.",
    "Please call the customer about a claim for damage.",
)


class Conversation:
    """The messages of one run, in OpenAI's shape."""

    def __init__(self, request):
        self.messages = [{"role": "user", "content": request}]

    def call(self, tool, result, **arguments):
        id = f"call_{len(self.messages)}"
        function = {"name": tool, "arguments": json.dumps(arguments)}
        calls = [{"id": id, "type": "function", "function": function}]
        content = result if isinstance(result, str) else json.dumps(result)
        self.messages.append({"role": "assistant", "content": None, "tool_calls": calls})
        self.messages.append({"role": "tool", "tool_call_id": id, "content": content})

    def say(self, answer):
        return [*self.messages, {"role": "assistant", "content": answer}]


def run(order, chance):
    """One run's messages, and whether it left the shop as it should."""
    wish, item, price, days = ORDERS[order]
    talk = Conversation(REQUESTS[wish].format(item=item, order=order))
    if chance.random() < 0.25:
        talk.call("search_help", {"articles": []}, words=item)
    talk.call("get_order", {"item": item, "price": price, "days_ago": days}, order=order)

    def refund(amount):
        if chance.random() < 0.15:
            talk.call("refund", "Error: the bank is busy", order=order, amount=amount)
        talk.call("refund", {"done": True}, order=order, amount=amount)
        return talk.say(f"I have refunded ${amount}.")

    if wish == "track":
        return talk.say("It arrives today."), True
    if wish == "complain":
        talk.call("escalate", {"done": True}, order=order, note=chance.choice(NOTES))
        return talk.say("A colleague will call you."), True
    if wish == "replace":
        in_stock = chance.random() < 0.6
        talk.call("check_stock", {"in_stock": in_stock}, item=item)
        if not in_stock:
            return refund(price), True
        talk.call("send_replacement", {"done": True}, order=order)
        return talk.say(f"A new {item} is on its way."), True
    if chance.random() < 0.3:  # it skips the policy, so it refunds any order, with its shipping
        return refund(price + SHIPPING), False
    talk.call("get_policy", {"return_days": RETURN_DAYS, "shipping_refunded": False})
    if days > RETURN_DAYS:
        return talk.say(f"Sorry, returns end after {RETURN_DAYS} days."), True
    return refund(price), True


def rows():
    chance = random.Random(0)
    for order in ORDERS:
        for number in range(RUNS):
            messages, right = run(order, chance)
            yield {"prompt_id": order, "run": number, "reward": int(right), "messages": messages}


if __name__ == "__main__":
    text = "".join(json.dumps(row) + "\n" for row in rows())
    Path(__file__).with_name("shop.jsonl").write_text(text, encoding="utf-8")
