"""Who changed what, under which policy, and what was refused: a hash chain that replays to the payload."""
