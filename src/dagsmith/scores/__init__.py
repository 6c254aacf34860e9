"""Decomposable scores and independence tests."""
