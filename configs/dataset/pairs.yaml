# Model-labelled pairs of JSON documents, and triples of texts.
pairs:
  - ${shipped:pairs/pairs.jsonl}
  - ${shipped:pairs/fresh.jsonl}
  - ${shipped:pairs/held_out.jsonl}
  - ${shipped:pairs/triples.jsonl}
  - ${shipped:pairs/triples_check.jsonl}
