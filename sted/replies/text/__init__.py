"""Finding the answer in a reply's text: past its thinking, in its calls, in any syntax."""
