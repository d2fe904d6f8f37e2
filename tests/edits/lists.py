"""Short ways to write lists and edits."""

import payload_fx as fx


def records(text):
    """`"a0 b1"` is two items, each with an identity and one field."""
    return [{"id": word[0], "n": int(word[1:] or 0)} for word in text.split()]


def told(edits):
    def tell(edit):
        what = edit.to if edit.op == "move" else "" if edit.after is fx.ABSENT else fx.thaw(edit.after)
        return f"{edit.op} {edit.path} {what}".strip()

    return "; ".join(map(tell, edits))
