"""Fitting the weights by which prose and keys are judged, and checking what each sign earns."""
