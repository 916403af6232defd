"""The two papers' studies, on their data or anyone's. docs/papers.md describes both.

A study is a list of independent, seeded jobs that go through one `map`-like argument, so its
results are the same in one process, in a pool of them, or on a cluster.
"""
