"""The feature stage: it draws rivals for each message, and describes them in rows of numbers."""
