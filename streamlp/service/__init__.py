"""Live predictions: from a Kafka topic to another, exactly once, with an HTTP API and a page.

A *shard* is a set of input partitions with the graphs they feed: all partitions and one graph, or,
with a graph key, one partition and many graphs. A shard changes only by *journal entries*. Each is
written in the same Kafka transaction as its predictions, so the newest checkpoint and the journal
after it give the shard back, on any *replica* (a running process) of the service.
"""
