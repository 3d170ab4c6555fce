"""What every cipher definition is built from."""
