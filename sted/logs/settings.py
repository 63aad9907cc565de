"""The settings that a log may record for a call, each under one name."""

import functools
import re
from typing import Any

# The seed is no setting: honest repeats differ in it.
_OTHER_NAMES = {
    "model": "model_id model_name",
    "temperature": "",
    "top_p": "",
    "top_k": "",
    "min_p": "",
    "max_tokens": "max_completion_tokens max_output_tokens max_new_tokens max_token_count "
    "max_tokens_to_sample max_gen_len num_predict",
    "frequency_penalty": "",
    "presence_penalty": "",
    "repetition_penalty": "repeat_penalty",
    "reasoning_effort": "",
    "thinking": "thinking_config enable_thinking thinking_budget thinking_level",
    "verbosity": "",
    "do_sample": "",
    "num_beams": "",
}
_HOLDERS = re.compile(
    r".*(?:params|parameters|config|settings|options|kwargs|args)|metadata|extrabody|passthrough"
    r"|additionalmodelrequestfields"
)
# Settings that lie one level down, under a name that may also be an answer's.
_INSIDE = {("reasoning", "effort"): "reasoning_effort", ("text", "verbosity"): "verbosity"} | {
    ("outputconfig", "effort"): "reasoning_effort"
}


@functools.lru_cache(maxsize=4096)
def _folded(name: Any) -> str:
    return re.sub(r"[\s_-]+", "", str(name)).casefold()


_NAMES = {
    _folded(each): name for name, more in _OTHER_NAMES.items() for each in [name, *more.split()]
}


def setting_name(name: Any) -> str | None:
    """The setting that a column or a key holds, if any."""
    return _NAMES.get(_folded(name))


def holds_settings(name: Any) -> bool:
    """Whether an object of this name, such as `params` or `generationConfig`, holds settings."""
    return bool(_HOLDERS.fullmatch(_folded(name)))


def settings_in(record: Any, levels: int = 2) -> dict[str, Any]:
    """The settings in a request or a row, also inside its objects of settings. The outer win."""
    if not isinstance(record, dict):
        return {}
    inner: dict[str, Any] = {}
    found: dict[str, Any] = {}
    for key, value in record.items():
        name = setting_name(key)
        if isinstance(value, dict):
            for (outer, part), setting in _INSIDE.items():
                if _folded(key) == outer and value.get(part) is not None:
                    found[setting] = value[part]
            if levels and name is None and holds_settings(key):
                inner = settings_in(value, levels - 1) | inner
        # A column of the model's own thoughts is no setting.
        is_prose = name == "thinking" and isinstance(value, str) and " " in value.strip()
        if name and value is not None and not (is_prose or (isinstance(value, str) and not value)):
            found.setdefault(name, value)
    return inner | found
