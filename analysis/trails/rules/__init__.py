"""How a difference or a mask passes each kind of box."""
