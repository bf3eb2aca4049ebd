"""The fleet: every GPU's latest figures, its history and its health."""
