"""Reads an agent's reply, in any of its forms, and turns it into edits.

Each form is first read into intents, which say what the agent wants of its view. `resolve.py` then turns
intents into edits on the real payload, so that hidden fields are protected in one place for all forms.
"""
