"""One module for each paper: recompute its claims, then compare them with the printed values."""
