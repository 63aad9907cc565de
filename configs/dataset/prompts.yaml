# One task a file.
prompts:
  - ${shipped:prompts/json.jsonl}
  - ${shipped:prompts/tools.jsonl}
