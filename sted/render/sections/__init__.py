"""Each finding of a report, described once in blocks, for text, Markdown and the page alike.

A section is a function from the data in `sted.render.data` to a list of blocks, which is empty
where it has nothing to say. `render/consistency.py` and its like put the sections in order.
"""
