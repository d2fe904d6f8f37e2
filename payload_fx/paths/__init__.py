"""Paths, scopes and patterns: the ways to name places."""
