"""The method registry, and what runs around a search."""
