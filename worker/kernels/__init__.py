"""CUDA sources, compiled at run time for the GPU at hand, and the code that launches them."""
