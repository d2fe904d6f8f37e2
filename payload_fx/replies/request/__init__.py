"""The `request` form: the four buckets of MemberJunction's change requests."""
