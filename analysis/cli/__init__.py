"""The `widetrail` command: parse, call, print."""
