normalised:
  _target_: experiments.baselines.normalised
