"""Imports: run files, and the results of other tools."""
