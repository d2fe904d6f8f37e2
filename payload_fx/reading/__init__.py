"""Reading a view that is too large for a prompt, and knowing afterwards what the agent has seen of it."""
