"""Everything that talks to the brokers."""
