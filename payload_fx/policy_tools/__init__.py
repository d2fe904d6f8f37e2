"""Questions about policies: why, what is amiss, who may do what, and whether one exceeds another."""
