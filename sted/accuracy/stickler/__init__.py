"""The `stickler` preset: how stickler-eval 1.0.0 judges, scores and counts."""
