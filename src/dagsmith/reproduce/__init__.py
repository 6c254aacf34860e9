"""The experiments of the two papers that the project follows."""
