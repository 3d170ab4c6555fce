"""Deadlines, interruption and progress."""
