"""Simulation scenarios, data sets and benchmarks."""
