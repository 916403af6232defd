"""Drawing negatives for each message, and describing candidates in rows of numbers."""
