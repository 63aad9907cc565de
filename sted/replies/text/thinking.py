"""A reply's text without the model's thinking, and without the tokens that end its turn."""

import re

from sted.errors import InvalidOutput

_TAGS = r"think|thinking|thought|thoughts|reasoning|reflection|scratchpad|seed:think|mm:think"
THOUGHT_START = (
    rf"<(?:{_TAGS})>|\[THINK\]|◁think▷|<\|(?:START_THINKING|begin_of_thought)\|>"
    r"|<\|channel\|>analysis|<\|channel>thought"
)
THOUGHT_END = (
    rf"</(?:{_TAGS})>|\[/THINK\]|◁/think▷|<\|(?:END_THINKING|end_of_thought)\|>|<channel\|>"
    r"|<\|channel\|>final(?:[^<]|<\|constrain\|>){0,40}<\|message\|>"
    r"|<\|end\|>(?=<\|start\|>assistant(?:<\|channel\|>commentary)?\sto=)"
)
END_OF_THOUGHT = re.compile(THOUGHT_END, re.IGNORECASE)
_START = re.compile(THOUGHT_START, re.IGNORECASE)
_BLOCK = re.compile(
    rf"^[ \t]*+(?:<\|start\|>assistant)?(?:{THOUGHT_START})", re.IGNORECASE | re.MULTILINE
)
# gpt-oss's channels, as a server leaves them once it has taken out the special tokens.
_BARE_ANALYSIS = re.compile(r"(?:assistant)?analysis")
_BARE_CHANNEL = re.compile(r"assistantfinal|assistant(?:commentary)? ?(?=to=functions\.)")
_OPENING = re.compile(r"<\|(?:START_RESPONSE|begin_of_solution)\|>")
_CLOSING = re.compile(
    r"(?:\s*(?:<\|(?:return|end|im_end|eot_id|eot|endoftext|END_RESPONSE|end_of_solution)\|>"
    r"|<\uff5cend▁of▁sentence\uff5c>|<end_of_turn>|<turn\|>))+\Z"
)


def unfinished_thought() -> InvalidOutput:
    return InvalidOutput("cut_off", "the reply stops inside a thinking block")


def after_bare_channels(text: str) -> str:
    """What follows the analysis, where gpt-oss's channels have lost their tokens."""
    if not (analysis := _BARE_ANALYSIS.match(text)):
        return text.removeprefix("assistantfinal")
    if channel := _BARE_CHANNEL.search(text):
        return text[channel.end() :].strip()
    if text[analysis.end() : analysis.end() + 1].isupper():
        raise unfinished_thought()
    return text


def without_thinking(text: str, *, leading: bool = False) -> str:
    """The text without the thinking blocks that start a line or, if `leading`, the reply.

    Raises:
        InvalidOutput: It stops inside a block.
    """
    text = after_bare_channels(text.strip())
    # Some chat templates open the block in the prompt. A stray end after the answer hides nothing.
    end = END_OF_THOUGHT.search(text)
    if end and end.end() < len(text) and not _START.search(text, 0, end.start()):
        text = text[end.end() :]
    kept: list[str] = []
    position = 0
    while block := _BLOCK.search(text, position):
        if leading and text[position : block.start()].strip():
            break
        if not (end := END_OF_THOUGHT.search(text, block.end())):
            raise unfinished_thought()
        kept.append(text[position : block.start()])
        position = end.end()
    text = "".join([*kept, text[position:]]).strip()
    closing = _CLOSING.search(text, max(0, len(text) - 80))
    opening = _OPENING.match(text)
    return text[opening.end() if opening else 0 : closing.start() if closing else None].strip()
