"""One entry with stand-ins for what a target erases: in its payload, edits, digests and other copies."""

from collections.abc import Sequence

from attrs import evolve
from returns.pipeline import is_successful

from payload_fx.access.policy import Policy, guard_of
from payload_fx.edits.edit import Edit
from payload_fx.edits.patch import patch
from payload_fx.ledger.entry import Entry, Step, read_head
from payload_fx.ledger.erasure.target import StandIns, Target
from payload_fx.ledger.format1 import REMARKS, read_edits, read_policy
from payload_fx.ledger.format2 import COPIED_FROM, is_stand_in
from payload_fx.ledger.outcomes import listed
from payload_fx.ledger.splices import read_aside
from payload_fx.paths.lookup import child, value_at
from payload_fx.problems import attempt
from payload_fx.values import ABSENT, STORED_LIMITS, Json, JsonMap, digest, make_list, make_map


def changes_to(steps: Sequence[Step], target: Target, stand_ins: StandIns) -> list[dict[str, Json]]:
    """For each entry of a whole ledger, the fields that get holes, with their new values."""
    rewriter = _Rewriter(steps, target, stand_ins)
    changes = [rewriter.changes(*step) for step in steps]
    # The hashes of format 1 have no salt, so the head that a copy cites would confirm a guess at its entries.
    context = changes[0].get("context", steps[0].entry.context)
    old = attempt(read_head, child(context, COPIED_FROM)).value_or(None)
    if isinstance(context, JsonMap) and old and any(changes[: old.length]):
        changes[0]["context"] = context.set(COPIED_FROM, stand_ins.named((COPIED_FROM,)))
    return changes


class _Rewriter:
    """Is given every entry in order, and replays the stand-ins to learn which payloads held the value."""

    def __init__(self, steps: Sequence[Step], target: Target, stand_ins: StandIns) -> None:
        self._steps, self._target, self._stand_ins = steps, target, stand_ins
        self._payload: Json = None
        self._is_digest_erased = self._was_any_digest_erased = False
        self._ids: set[tuple[int | None, Json]] = set()

    def changes(self, entry: Entry, payload: Json) -> dict[str, Json]:
        """The fields that get holes, with their new values. `payload` is the one that the entry left."""
        fields, target = entry.content, self._target
        new: dict[str, Json] = {"before": self._digest(fields["before"])}
        if entry.kind == "start":
            new["payload"] = self._payload = target.start(fields["payload"])
        elif entry.edits:
            edits = target.edits(entry)
            new["edits"] = _stored(listed(fields, "edits"), entry.edits, edits)
            self._payload = patch(self._payload, edits)
        self._is_digest_erased = digest(self._payload) != digest(payload)
        self._was_any_digest_erased |= self._is_digest_erased
        new["after"] = self._digest(fields["after"])
        if "pending" in fields:
            new["pending"] = make_list([self._pending(entry, held) for held in listed(fields, "pending")])
        # An approval that was copied from format 1 may not say of which payload its id is a digest.
        is_unplaced = entry.decides is not None and entry.held_in is None
        if (entry.held_in, entry.decides) in self._ids or (is_unplaced and self._was_any_digest_erased):
            new["pending_id"] = self._stand_ins.of(entry.decides)
        if "context" in fields:
            new["context"] = self._stand_ins.where(target.search.finds, fields["context"])
        if isinstance(variables := fields.get("vars"), JsonMap):
            new["vars"] = self._variables(read_policy(fields), variables)
        if "paths" in fields:
            new["paths"] = self._stand_ins.where(
                lambda path: target.search.finds(path) or target.is_inside(entry, path), fields["paths"]
            )
        for name in self._copies(entry):
            new[name] = self._stand_ins.named((entry.number, name))
        return {name: value for name, value in new.items() if value != fields[name]}

    def _digest(self, stored: Json) -> Json:
        """A digest has no salt, so a short value could be found by trying."""
        return (
            self._stand_ins.named(("digest",))
            if self._is_digest_erased and not is_stand_in(stored)
            else stored
        )

    def _variables(self, policy: Policy, variables: JsonMap) -> Json:
        """One that a bound needs as a number stays, since the policy could not be read without it."""
        for name, value in variables.items():
            if (new := self._target.variable(value)) is not value:
                tried = variables.set(name, new)
                if is_successful(attempt(guard_of, evolve(policy, vars=tried), STORED_LIMITS)):
                    variables = tried
        return variables

    def _spliced_texts(self, entry: Entry, field: str) -> Json:
        """A splice can cut a copy in two, so remarks that have any are searched with their texts whole."""
        found = self._steps[entry.number - 1].payload
        handed = found if entry.handed is None else self._steps[entry.handed].payload
        remarks = listed(entry.content, field) if field in REMARKS else ()
        spliced = (remark for remark in remarks if value_at(remark, ("edit", "splices")) is not ABSENT)
        edits = (read_aside(remark, found, handed)["edit"] for remark in spliced)
        return make_list([edit[side] for edit in edits for side in ("before", "after")])

    def _copies(self, entry: Entry) -> list[str]:
        """The fields that go whole."""
        fields, target = entry.content, self._target
        names = ("reply", "reasoning", "problem", *REMARKS)
        present = [n for n in names if n in fields and n not in entry.erased and (n == "reply" or fields[n])]
        found = [
            name
            for name in present
            if target.search.finds(fields[name])
            or target.search.finds(self._spliced_texts(entry, name))
            or target.is_named_by(entry, name)
        ]
        # Messages quote replies and texts, and may cut them short.
        quoting = (name for name in ("problem", *REMARKS) if name in present and name not in found)
        return found + [
            name
            for name in quoting
            if target.distinct.finds_clipped(fields[name])
            or (name in ("notes", "problem") and "reply" in found)
        ]

    def _pending(self, entry: Entry, held: Json) -> Json:
        assert isinstance(held, JsonMap), "reading the entry checked it"
        olds = read_edits(held, "edits")
        edits = _stored(listed(held, "edits"), olds, [self._target.held(entry, edit) for edit in olds])
        new: dict[str, Json] = {"edits": edits}
        for name in ("path", "agent_path", "message"):
            if edits != held["edits"] or self._target.distinct.finds(held[name]):
                new[name] = self._stand_ins.of(held[name])
        # An id is a digest of the payload and the edits.
        if self._is_digest_erased or edits != held["edits"]:
            self._ids.add((entry.number, held["id"]))
            new["id"] = self._stand_ins.of(held["id"])
        return make_map({**held, **new})


def _stored(stored: Sequence[Json], olds: Sequence[Edit], news: Sequence[Edit]) -> Json:
    rows = zip(stored, olds, news, strict=True)
    return make_list([fields if new is old else _stored_edit(fields, old, new) for fields, old, new in rows])


def _stored_edit(fields: Json, old: Edit, new: Edit) -> Json:
    assert isinstance(fields, JsonMap), "reading the entry checked it"
    parts = {"at": make_list(new.at), "before": new.before, "after": new.after}
    if "splices" in fields and (new.before, new.after) != (old.before, old.after):
        # The text that is left stands in for the splices, and `yields` still vouches for it.
        parts["splices"] = make_list([make_list([0, str(new.before), str(new.after)])])
        parts["yields"] = fields["yields"] if new.after == old.after else new.after
    return make_map(
        {
            name: value if (part := parts.get(name, ABSENT)) is ABSENT else part
            for name, value in fields.items()
        }
    )
