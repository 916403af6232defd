"""The protocols that judge forecasts over a horizon. Each takes what came true from the log."""
