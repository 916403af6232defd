"""How soon each of the decayed counts falls to half."""

FAST, MEDIUM, SLOW = 20.0, 400.0, 8000.0  # of a node's traffic, in messages of the whole stream
FLOW_TURNS = 3.0  # of a flow, in its sender's turns
FLOW_SECONDS = 7 * 86400.0
HABITS = (900.0, 86400.0, 7 * 86400.0, 60 * 86400.0)  # of a node's sending, in seconds
