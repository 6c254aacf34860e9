"""Contingency tables, by whichever route is cheapest."""
