"""Scores. ``functional`` takes arrays and needs no torch; ``metrics`` serves the Runner."""
