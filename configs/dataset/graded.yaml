# Outside data: repeated runs with references or rewards, made and published by others on GitHub.
logs:
  - ${data}/more-runs/gpt-4o-airline.json.gz
  - ${data}/more-runs/finance_agents.jsonl.gz
  - ${data}/more-runs/multiple_choice.jsonl.gz
  - ${data}/runs/frameworks_ner.jsonl
options:
  gpt-4o-airline:
    rules: {/transfer_to_human_agents: read_only}
  finance_agents:
    output: decision
    steps: tool_sequence
    text: true
    by: [model, temperature, task]
  multiple_choice:
    by: [task]
sources:
  gpt-4o-airline:
    repository: sierra-research/tau-bench
    commit: 59a200c6d575d595120f1cb70fea53cef0632f6b
    licence: MIT
    credit: Sierra
  finance_agents:
    repository: ibm-client-engineering/output-drift-financial-llms
    commit: cdcc4bd1ded01177dd7869e29cf3efc804e91595
    licence: MIT
    credit: Khatchadourian, Franco and IBM
  multiple_choice:
    repository: breckbaldwin/llm-stability
    commit: c089c02ecfdb2a7fee0b321069a2d19cb8f11ae0
    licence: Apache-2.0
    credit: Atil, Baldwin and others
  frameworks_ner:
    repository: stephenleo/llm-structured-output-benchmarks
    commit: 8090959b6219e24a256adb3f75e29b231af812e7
    licence: Apache-2.0
    credit: Marie Stephen Leo
