"""DAGs, equivalence classes, distances and prior knowledge. Knows nothing of data."""
