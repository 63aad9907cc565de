stickler:
  _target_: experiments.baselines.stickler
