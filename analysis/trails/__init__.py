"""How differences and masks propagate, and the searches built on that."""
