"""The path from a reply to an outcome, through every layer beneath."""
