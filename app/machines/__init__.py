"""Machines: one host with a worker, a CPU and zero or more GPUs."""
