"""The one edit type, and the algebra on it: diff, patch, invert and rebase."""
