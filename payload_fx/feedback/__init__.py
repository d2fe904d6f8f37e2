"""Asking whether a suspicious change was meant, and taking it back if it was not."""
