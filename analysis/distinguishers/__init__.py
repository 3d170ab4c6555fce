"""Properties that tell a cipher from a random permutation."""
