"""Looking at a run or a model, rather than at its masks."""
