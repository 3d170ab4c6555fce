"""The traced cipher, and the views of it that analyses read."""
