# Reads the shipped runs. With recorded=null it samples anew, which needs the `local` extra.
smollm2_135m:
  name: local:HuggingFaceTB/SmolLM2-135M-Instruct
  recorded: ${shipped:runs/smollm2-135m.jsonl.gz}
  max_tokens: 64
  extra: {dtype: bfloat16}
