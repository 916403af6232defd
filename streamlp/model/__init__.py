"""The predictor: its ids, the engine with its one loop, explanations, saving and loading."""
