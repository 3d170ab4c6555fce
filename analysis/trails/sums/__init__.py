"""Differentials and hulls: sums over the trails between two ends."""
