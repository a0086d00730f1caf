"""Kernels over a whole batch that more than one architecture, or the table, uses."""
