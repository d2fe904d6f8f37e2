"""Each reply form read into intents, and the one step from intents to edits."""
