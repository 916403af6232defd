"""How much each account sends and receives just now, beside the most that it usually does.

These counts take a message as it arrives, unlike the rest of the graph, so that a flood within one
timestamp shows. No score depends on them.
"""
