"""Searches over DAGs. They see scores, never counts."""
