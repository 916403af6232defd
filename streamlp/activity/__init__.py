"""The activity model: how many messages the stream will have, and who will send them."""
