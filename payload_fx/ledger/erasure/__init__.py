"""Erasing a text or a place from a ledger of format 2, while every hash stays as it is."""
