"""Answers the effects of a program: from a clock and a decider, or from a recording of an earlier run."""
