# Reads the shipped runs. With recorded=null it samples anew, which needs the `local` extra.
smollm2_360m:
  name: local:HuggingFaceTB/SmolLM2-360M-Instruct
  recorded: ${shipped:runs/smollm2-360m.jsonl.gz}
  max_tokens: 64
  extra: {dtype: bfloat16}
