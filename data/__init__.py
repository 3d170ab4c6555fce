"""Published values. They are compared with, and never computed from."""
