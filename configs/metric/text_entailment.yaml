text_entailment:
  _target_: experiments.baselines.text_entailment
  judge: MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli
  threshold: 0.5
