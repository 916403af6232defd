"""Reading message logs, and writing tables."""
