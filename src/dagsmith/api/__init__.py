"""The public faces of the library."""
