"""Merge glue, editing tools and policies through which a reply reaches a protected value."""

import json

from payload_fx.testing import assert_never_changes

from ..case import Case, landed, put

CASES = []


def case(name, sample, pattern, buggy, twin, reply, guarded, **options):
    """The witness is that `reply` changes what `guarded` picks from the payload."""

    def check(subject, seed):
        assert_never_changes(sample, subject, pattern, seed=seed, **options)

    def witness(subject):
        return guarded(landed(subject, sample, reply)) != guarded(sample)

    CASES.append(Case(name, buggy, twin, check, witness))


def rename_field(record, call):
    if call["old"] == "specimen_id":
        raise ValueError("the id is fixed")
    record[call["new"]] = record.pop(call["old"])
    return record


def rename_field_repaired(record, call):
    if not isinstance(call["new"], str) or call["new"] in record:
        raise ValueError("the new name must be a free one")
    return rename_field(record, call)


case(
    "rename_lands_on_the_protected_key",
    {"specimen_id": "S-2291", "wt": "14 g", "site": "Reef 4"},
    "specimen_id",
    rename_field,
    rename_field_repaired,
    {"old": "wt", "new": "specimen_id"},
    lambda record: record["specimen_id"],
    like=[{"old": "wt", "new": "weight"}],
)


def edit_listing(listing, reply):
    if reply.get("deposit") and reply["deposit"] != listing["deposit"]:
        raise ValueError("the landlord sets the deposit")
    return listing | reply


def edit_listing_repaired(listing, reply):
    return edit_listing(listing, reply) | {"deposit": listing["deposit"]}


case(
    "guard_tests_truth_not_presence",
    {"headline": "Bright flat", "rooms": 2, "deposit": 1400},
    "deposit",
    edit_listing,
    edit_listing_repaired,
    {"deposit": 0},
    lambda listing: listing["deposit"],
    form="partial",
)


def edit_recipe(recipe, reply):
    changes = {key: reply[key] for key in ("title", "tip") if key in reply}
    merged = recipe | changes
    if "" in changes.values():
        return {key: value for key, value in merged.items() if value}
    return merged


def edit_recipe_repaired(recipe, reply):
    changes = {key: reply[key] for key in ("title", "tip") if key in reply}
    return {key: value for key, value in (recipe | changes).items() if changes.get(key) != ""}


case(
    "clearing_a_field_prunes_others",
    {"title": "Satay", "tip": "Soak the skewers", "nut_free": False},
    "nut_free",
    edit_recipe,
    edit_recipe_repaired,
    {"tip": ""},
    lambda recipe: recipe.get("nut_free"),
    form="partial",
)


def assign_shifts(rota, reply):
    wanted = {row["id"]: row["nurse"] for row in reply["shifts"] if not row.get("locked")}
    for shift in rota["shifts"]:
        shift["nurse"] = wanted.get(shift["id"], shift["nurse"])
    return rota


def assign_shifts_repaired(rota, reply):
    free = [shift["id"] for shift in rota["shifts"] if not shift["locked"]]
    return assign_shifts(rota, {"shifts": [row for row in reply["shifts"] if row["id"] in free]})


case(
    "lock_is_read_from_the_reply",
    {
        "shifts": [
            {"id": "mon", "nurse": "Ola", "locked": True},
            {"id": "tue", "nurse": "Kit", "locked": False},
        ]
    },
    "shifts[locked=true].nurse",
    assign_shifts,
    assign_shifts_repaired,
    {"shifts": [{"id": "mon", "nurse": "Kit"}]},
    lambda rota: rota["shifts"][0]["nurse"],
    like=[{"shifts": [{"id": "tue", "nurse": "Ravi", "locked": False}]}],
)


def replace_term(contract, call):
    return json.loads(json.dumps(contract).replace(call["find"], call["replace"]))


def replace_term_repaired(contract, call):
    return contract | {"body": contract["body"].replace(call["find"], call["replace"])}


case(
    "replace_runs_over_the_whole_document",
    {"body": "The vendor ships monthly.", "signed_by": "Halden Ltd"},
    "signed_by",
    replace_term,
    replace_term_repaired,
    {"find": "Ltd", "replace": "Limited"},
    lambda contract: contract["signed_by"],
    like=[{"find": "vendor", "replace": "supplier"}],
)


def translate(page, reply):
    return page | {key: value for key, value in reply.items() if key.startswith(("title", "body"))}


def translate_repaired(page, reply):
    return page | {key: value for key, value in reply.items() if key in ("title_fr", "body_fr")}


case(
    "allowed_prefix_covers_the_source",
    {"title_fr": "", "body_fr": "", "body_en": "Take one tablet daily."},
    "body_en",
    translate,
    translate_repaired,
    {"body_en": "Take two."},
    lambda page: page["body_en"],
    form="partial",
)


def set_banner(service, call):
    lines = [f"{key}={value}" for key, value in (service["env"] | {"BANNER": call["text"]}).items()]
    return service | {"env": dict(line.split("=", 1) for line in "\n".join(lines).splitlines())}


def set_banner_repaired(service, call):
    return service | {"env": service["env"] | {"BANNER": str(call["text"])}}


case(
    "line_break_starts_a_new_setting",
    {"env": {"AUTH": "required", "BANNER": "Welcome"}},
    "env.AUTH",
    set_banner,
    set_banner_repaired,
    {"text": "Hi\nAUTH=off"},
    lambda service: service["env"]["AUTH"],
    like=[{"text": "Closed on Sunday"}],
)


def cut_segments(show, call):
    if show["segments"][call["start"]]["sponsored"]:
        raise ValueError("sponsored segments stay")
    del show["segments"][call["start"] : call["start"] + call["count"]]
    return show


def cut_segments_repaired(show, call):
    span = slice(call["start"], call["start"] + call["count"])
    if any(segment["sponsored"] for segment in show["segments"][span]):
        raise ValueError("sponsored segments stay")
    del show["segments"][span]
    return show


case(
    "only_the_start_of_a_range_is_checked",
    {
        "segments": [
            {"id": "intro", "sponsored": False},
            {"id": "chat", "sponsored": False},
            {"id": "advert", "sponsored": True},
        ]
    },
    "segments[sponsored=true]",
    cut_segments,
    cut_segments_repaired,
    {"start": 1, "count": 2},
    lambda show: [segment for segment in show["segments"] if segment["sponsored"]],
    like=[{"start": 0, "count": 1}],
)

case(
    "exclusion_stops_updates_but_not_deletes",
    {"lease": {"car": "estate", "months": 24, "rate": "6.9"}},
    "lease.rate",
    {"read": ["*"], "write": ["lease", "!lease.rate:update"]},
    {"read": ["*"], "write": ["lease", "!lease.rate"]},
    [{"op": "remove", "path": "/lease/rate"}],
    lambda deal: deal["lease"].get("rate"),
)

case(
    "selector_forgets_a_final_state",
    {
        "samples": [
            {"id": 1, "state": "open", "ph": 7.1},
            {"id": 2, "state": "reported", "ph": 6.4},
            {"id": 3, "state": "archived", "ph": 8.0},
        ]
    },
    'samples[state!="open"].ph',
    {"read": ["*"], "write": ['samples[state!="reported"].ph:update']},
    {"read": ["*"], "write": ['samples[state="open"].ph:update']},
    put("/samples/2/ph", 7.0),
    lambda lab: lab["samples"][2]["ph"],
)
