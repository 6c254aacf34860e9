"""Searches that improve one graph, class or order step by step."""
