"""From a finding to a fix: what to change, and what it buys.

Each analysis is a cheap function of one prompt, which a worker runs, and a sum over a group.
"""
