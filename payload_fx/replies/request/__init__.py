"""The `request` form: the four buckets of MemberJunction's change requests."""

from payload_fx.replies.request.wire import ChangeRequest

# Pickles of the first release look for it here.
__all__ = ["ChangeRequest"]
