"""The harness. It runs only in the measuring process, which owns the CUDA context."""
