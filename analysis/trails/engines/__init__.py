"""Ways to find the lightest path through a chain of steps."""
