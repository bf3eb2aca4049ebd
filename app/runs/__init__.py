"""Runs: one request, carried out on one machine and at most one GPU."""
