"""What came of a reply, for the host and for the agent."""
