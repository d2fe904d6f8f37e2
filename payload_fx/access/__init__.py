"""Who may see and change what: the policy, the view, and the one gate."""
