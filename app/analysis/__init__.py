"""Pure functions from points to findings: no database, no HTTP, no CuPy."""
