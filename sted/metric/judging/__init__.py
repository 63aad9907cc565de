"""Keys and prose, which only a model can decide."""
