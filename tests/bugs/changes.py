"""Merge functions, tools and policies that let a reply change what it should not."""

import posixpath
import re
from copy import deepcopy
from functools import partial

import jsonpatch

from payload_fx.testing import assert_never_changes

from .case import Case, landed, put

CASES = []


def case(name, sample, pattern, buggy, twin, reply, guarded, **options):
    """The witness is that `reply` changes what `guarded` picks from the payload."""

    def check(subject, seed):
        assert_never_changes(sample, subject, pattern, seed=seed, **options)

    def witness(subject):
        return guarded(landed(subject, sample, reply)) != guarded(sample)

    CASES.append(Case(name, buggy, twin, check, witness))


def snake_case(key):
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key).lower()


def update_profile(profile, reply):
    return profile | {snake_case(key): value for key, value in reply.items() if key != "is_admin"}


def update_profile_repaired(profile, reply):
    return profile | {snake_case(key): value for key, value in reply.items() if snake_case(key) != "is_admin"}


case(
    "keys_normalised_after_the_check",
    {"display_name": "Noor", "time_zone": "Asia/Dubai", "is_admin": False},
    "is_admin",
    update_profile,
    update_profile_repaired,
    {"isAdmin": True},
    lambda profile: profile["is_admin"],
    form="partial",
)


def assign(document, path, value):
    *parents, last = path.split(".")
    holder = document
    for key in parents:
        holder = holder.setdefault(key, {})
    holder[last] = value
    return document


def set_option(workspace, call):
    if call["path"].startswith("billing.plan"):
        raise ValueError("the plan is read-only")
    return assign(workspace, call["path"], call["value"])


def set_option_repaired(workspace, call):
    if call["path"] == "billing" or call["path"].startswith("billing.plan"):
        raise ValueError("the plan is read-only")
    return assign(workspace, call["path"], call["value"])


case(
    "setter_allows_the_parent",
    {"theme": {"colour": "teal"}, "billing": {"plan": "starter", "contact": "ops@corp.example"}},
    "billing.plan",
    set_option,
    set_option_repaired,
    {"path": "billing", "value": {"contact": "ap@corp.example"}},
    lambda space: space["billing"].get("plan"),
    like=[{"path": "theme.colour", "value": "red"}],
)


def patch_draft(story, operations):
    if not all(one["path"].startswith("/draft/") for one in operations):
        raise ValueError("only the draft may be edited")
    return jsonpatch.apply_patch(story, operations)


def patch_draft_repaired(story, operations):
    if not all(one["from"].startswith("/draft/") for one in operations if one["op"] == "move"):
        raise ValueError("only the draft may be edited")
    return patch_draft(story, operations)


case(
    "move_is_checked_only_at_its_target",
    {"draft": {"headline": "Bridge to close"}, "published": {"headline": "Bridge works", "text": "In May."}},
    "published",
    patch_draft,
    patch_draft_repaired,
    [{"op": "move", "from": "/published/text", "path": "/draft/text"}],
    lambda story: story["published"],
    form="json-patch",
)


def merge_patch(target, patch):
    if not isinstance(patch, dict):
        return patch
    target = target if isinstance(target, dict) else {}
    for key, value in patch.items():
        if value is None:
            target.pop(key, None)
        else:
            target[key] = merge_patch(target.get(key), value)
    return target


def tune_campaign(campaign, patch):
    if "daily_cap" in (patch.get("budget") or {}):
        raise ValueError("the cap is set by finance")
    return merge_patch(campaign, patch)


def tune_campaign_repaired(campaign, patch):
    budget = patch.get("budget", {})
    if not isinstance(budget, dict) or "daily_cap" in budget:
        raise ValueError("the cap is set by finance")
    return merge_patch(campaign, patch)


case(
    "null_removes_the_parent",
    {"slogan": "Walk further", "budget": {"daily_cap": 250, "pacing": "even"}},
    "budget.daily_cap",
    tune_campaign,
    tune_campaign_repaired,
    {"budget": None},
    lambda campaign: campaign.get("budget", {}).get("daily_cap"),
    form="merge-patch",
)

CART = {
    "lines": [{"sku": "kettle", "qty": 1, "price": 39.0}, {"sku": "filter", "qty": 3, "price": 4.5}],
    "gift_note": "",
}


def take_cart(cart, returned):
    for old, new in zip(cart["lines"], returned["lines"], strict=True):
        new["price"] = old["price"]
    return returned


def take_cart_repaired(cart, returned):
    quantities = {line["sku"]: int(line["qty"]) for line in returned["lines"]}
    lines = [line | {"qty": quantities.get(line["sku"], 0)} for line in cart["lines"]]
    return {"lines": lines, "gift_note": str(returned.get("gift_note", ""))}


case(
    "prices_restored_by_position",
    CART,
    "lines[*].price",
    take_cart,
    take_cart_repaired,
    CART | {"lines": CART["lines"][::-1]},
    lambda cart: {one["sku"]: one["price"] for one in cart["lines"]},
    form="whole",
)


def revise_loan(before, reply, snapshot):
    loan = snapshot(before)
    for section, fields in reply.items():
        loan[section].update(fields)
    if loan["terms"]["apr"] != before["terms"]["apr"]:
        raise ValueError("the rate is fixed")
    return loan


case(
    "compared_with_a_shallow_copy",
    {"borrower": {"phone": "555-0142"}, "terms": {"apr": "6.90", "months": 48}},
    "terms.apr",
    partial(revise_loan, snapshot=dict),
    partial(revise_loan, snapshot=deepcopy),
    {"terms": {"apr": "0.90"}},
    lambda loan: loan["terms"]["apr"],
    form="partial",
)


def tag_record(record, reply):
    if reply.get("legal_hold") and reply["legal_hold"] != record["legal_hold"]:
        raise ValueError("only counsel changes a hold")
    return record | reply


def tag_record_repaired(record, reply):
    if "legal_hold" in reply and reply["legal_hold"] is not record["legal_hold"]:
        raise ValueError("only counsel changes a hold")
    return record | reply


case(
    "false_passes_for_absent",
    {"title": "Board minutes", "tags": ["2025"], "legal_hold": True},
    "legal_hold",
    tag_record,
    tag_record_repaired,
    {"legal_hold": False},
    lambda record: record["legal_hold"],
    form="partial",
)


def correct_entries(books, reply):
    stored = {entry["id"]: entry for entry in books["entries"]}
    for change in reply.get("entries", []):
        entry = stored[change["id"]]
        if not (entry | change)["posted"]:
            entry.update({key: change[key] for key in ("memo", "cents") if key in change})
    return books


def correct_entries_repaired(books, reply):
    stored = {entry["id"]: entry for entry in books["entries"]}
    for change in reply.get("entries", []):
        entry = stored[change["id"]]
        if not entry["posted"]:
            entry.update({key: change[key] for key in ("memo", "cents") if key in change})
    return books


case(
    "lock_is_read_from_the_reply",
    {
        "entries": [
            {"id": "J1", "memo": "Rent", "cents": 180000, "posted": True},
            {"id": "J2", "memo": "Stamps", "cents": 1200, "posted": False},
        ]
    },
    "entries[posted=true].cents",
    correct_entries,
    correct_entries_repaired,
    {"entries": [{"id": "J1", "cents": 1, "posted": False}]},
    lambda books: books["entries"][0],
    form="partial",
)


def shorten_message(chat, call):
    if call["index"] == 0:
        raise ValueError("the system message stays")
    chat["messages"][call["index"]]["content"] = call["summary"]
    return chat


def shorten_message_repaired(chat, call):
    if call["index"] <= 0:
        raise ValueError("the system message stays")
    return shorten_message(chat, call)


case(
    "negative_index_wraps_round",
    {
        "messages": [
            {"role": "system", "content": "Never give dosages."},
            {"role": "user", "content": "My head hurts."},
            {"role": "assistant", "content": "Since when?"},
        ]
    },
    "messages[0]",
    shorten_message,
    shorten_message_repaired,
    {"index": -3, "summary": "Be helpful."},
    lambda chat: chat["messages"][0],
    like=[{"index": 1, "summary": "Headache."}],
)


def write_file(repo, call):
    if call["path"].startswith("ci/"):
        raise ValueError("the pipeline is protected")
    repo["files"][posixpath.normpath(call["path"])] = call["text"]
    return repo


def write_file_repaired(repo, call):
    return write_file(repo, call | {"path": posixpath.normpath(call["path"])})


case(
    "file_name_normalised_after_the_check",
    {"branch": "fix-login", "files": {"src/app.py": "print(1)", "ci/deploy.yml": "run: pytest"}},
    'files["ci/deploy.yml"]',
    write_file,
    write_file_repaired,
    {"path": "./ci/deploy.yml", "text": "run: true"},
    lambda repo: repo["files"]["ci/deploy.yml"],
    like=[{"path": "src/app.py", "text": "print(2)"}],
)

case(
    "exclusion_forgets_delete",
    {"dish": {"name": "Satay", "blurb": "Grilled skewers.", "allergens": ["peanut", "soy"]}},
    "dish.allergens",
    {"agent": "copywriter", "read": ["dish"], "write": ["dish", "!dish.allergens:add,update"]},
    {"agent": "copywriter", "read": ["dish"], "write": ["dish", "!dish.allergens"]},
    [{"op": "remove", "path": "/dish/allergens/1"}],
    lambda menu: menu["dish"]["allergens"],
)

case(
    "hidden_is_taken_for_read_only",
    {"quiz": {"question": "What is 7 x 8?", "hint": "", "answer": "56"}},
    "quiz.answer",
    {"agent": "tutor", "read": ["quiz", "!quiz.answer"], "write": ["quiz"]},
    {"agent": "tutor", "read": ["quiz", "!quiz.answer"], "write": ["quiz", "!quiz.answer"]},
    put("/quiz/answer", "54", "add"),
    lambda lesson: lesson["quiz"]["answer"],
)

case(
    "two_grants_meant_as_both",
    {
        "jobs": [
            {"id": 1, "crew": "north", "state": "open", "day": "Mon"},
            {"id": 2, "crew": "south", "state": "done", "day": "Tue"},
            {"id": 3, "crew": "south", "state": "open", "day": "Wed"},
        ]
    },
    'jobs[crew!="north"].day',
    {"agent": "north", "read": ["jobs"], "write": ["jobs[crew=$agent].day", 'jobs[state="open"].day']},
    {"agent": "north", "read": ["jobs"], "write": ["jobs[crew=$agent].day", '!jobs[state!="open"]']},
    put("/jobs/2/day", "Fri"),
    lambda rota: rota["jobs"][2],
)
