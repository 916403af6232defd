"""What a stream is made of: messages, their ids, times and weights, and its clock."""
