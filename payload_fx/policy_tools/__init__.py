"""Tools that answer questions about policies before an agent runs.

They explain one permission, find likely mistakes, list who may do what, compare and narrow policies, and
trace how values can pass between agents.
"""
