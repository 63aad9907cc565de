# Model-labelled pairs of JSON documents.
pairs:
  - ${shipped:pairs/pairs.jsonl}
  - ${shipped:pairs/fresh.jsonl}
  - ${shipped:pairs/held_out.jsonl}
