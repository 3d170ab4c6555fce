"""Properties of S-boxes and linear layers."""
