"""Files and frames to tables of codes; all checks of the input."""
