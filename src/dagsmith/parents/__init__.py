"""Candidate parent sets: enumerate, prune, grow and look up."""
