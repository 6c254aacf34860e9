"""Parameters, inference and sampling."""
