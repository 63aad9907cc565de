"""A model's reply to the value in it."""
