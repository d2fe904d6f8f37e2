"""Edits that look like accidents."""
