"""Methods that learn from tests of conditional independence."""
