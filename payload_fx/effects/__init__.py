"""Performing what a program asks for: with a clock and a decider, or from a recording."""
