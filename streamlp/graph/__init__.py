"""The graph's state: flat arrays of records, updated one message at a time."""
