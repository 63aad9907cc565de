# One call a pair, to any model of `sted sample`. This one needs the `openai` extra and a key.
llm_judge:
  _target_: experiments.baselines.llm_judge
  model: openai:gpt-4o-mini
  base_url: null
