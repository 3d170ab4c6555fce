"""One constraint model, and its SAT and MILP back ends."""
