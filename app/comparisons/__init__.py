"""Comparisons of runs with a baseline."""
