"""Runnable replays: benchmarks, reproductions of published figures, and examples."""
