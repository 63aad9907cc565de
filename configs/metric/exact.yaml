exact:
  _target_: experiments.baselines.exact
