"""Prompts, exports and policies whose output depends on a value that the agent should not learn."""

from dataclasses import dataclass, field

from payload_fx.testing import assert_never_sees

from ..case import Case, altered, shown

CASES = []


def case(name, sample, pattern, buggy, twin, path, other, *, state=None, **options):
    """The witness is that `other` at `path` changes the output, in the sample or else in `state`."""

    def check(subject, seed):
        assert_never_sees(sample, subject, pattern, seed=seed, **options)

    def witness(subject):
        payload = state or sample
        return shown(subject, payload) != shown(subject, altered(payload, *path, to=other))

    CASES.append(Case(name, buggy, twin, check, witness))


def visit_reminder(patient):
    age = int(patient["visit"][:4]) - int(patient["born"][:4])
    return visit_reminder_repaired(patient) + (" A guardian must attend." if age < 18 else "")


def visit_reminder_repaired(patient):
    return f"Remind {patient['name']} of the visit on {patient['visit']}."


case(
    "date_picks_a_sentence",
    {"name": "Imani", "born": "1984-03-09", "visit": "2026-05-12"},
    "born",
    visit_reminder,
    visit_reminder_repaired,
    ["born"],
    "2015-03-09",
)

DIARY = {
    "events": [
        {"at": "09:00", "visibility": "public", "title": "Stand-up"},
        {"at": "14:00", "visibility": "private", "title": "Divorce lawyer"},
    ]
}


def agenda(diary):
    return [(e["at"], "busy" if e["visibility"] == "private" else e["title"]) for e in diary["events"]]


def agenda_repaired(diary):
    return [(e["at"], e["title"] if e["visibility"] == "public" else "busy") for e in diary["events"]]


case(
    "only_one_closed_level_is_hidden",
    DIARY,
    'events[visibility!="public"].title',
    agenda,
    agenda_repaired,
    ["events", 1, "title"],
    "Dentist",
    state=altered(DIARY, "events", 1, "visibility", to="confidential"),
)


@dataclass
class Mailbox:
    host: str
    password: str = field(repr=False)
    retries: int = 0


def mailbox_status(config):
    box = Mailbox(**config["mailbox"])
    return f"Mailbox keeps failing: {vars(box)}" if box.retries >= 5 else f"Mailbox is up: {box}"


def mailbox_status_repaired(config):
    box = Mailbox(**config["mailbox"])
    return f"Mailbox keeps failing: {box}" if box.retries >= 5 else f"Mailbox is up: {box}"


MAIL = {"mailbox": {"host": "imap.example", "password": "k8Wq2zPd4n", "retries": 1}}
case(
    "failure_branch_skips_the_safe_repr",
    MAIL,
    "mailbox.password",
    mailbox_status,
    mailbox_status_repaired,
    ["mailbox", "password"],
    "other",
    state=altered(MAIL, "mailbox", "retries", to=5),
)


def traveller_card(booking):
    card = dict(booking["traveller"])
    redacted = any(card.pop(key, None) for key in ("national_id", "passport"))
    return {"traveller": card, "redacted": redacted}


def traveller_card_repaired(booking):
    card = {k: v for k, v in booking["traveller"].items() if k not in ("national_id", "passport")}
    return {"traveller": card, "redacted": True}


case(
    "redaction_stops_at_the_first_hit",
    {"traveller": {"name": "Teo", "national_id": "44051401359", "passport": "ZS8104472"}},
    "traveller.passport",
    traveller_card,
    traveller_card_repaired,
    ["traveller", "passport"],
    "AB1234567",
)

POST = {"author": {"nickname": "fern", "email": "f.okafor@mail.example"}, "text": "Is it frost hardy?"}


def forum_prompt(post):
    name = post["author"].get("nickname") or post["author"]["email"].split("@")[0]
    return f"Answer {name}, who asks: {post['text']}"


def forum_prompt_repaired(post):
    return f"Answer {post['author'].get('nickname') or 'a member'}, who asks: {post['text']}"


case(
    "fallback_name_is_the_address",
    POST,
    "author.email",
    forum_prompt,
    forum_prompt_repaired,
    ["author", "email"],
    "x@mail.example",
    state=altered(POST, "author", "nickname", to=""),
)


def league_brief(league):
    total = sum(player["wage"] for player in league["squad"])
    return f"{league_brief_repaired(league)} Over the cap: {total > league['cap']}."


def league_brief_repaired(league):
    return f"Squad: {', '.join(player['name'] for player in league['squad'])}. Cap: {league['cap']}."


case(
    "flag_compares_a_hidden_total",
    {"cap": 900000, "squad": [{"name": "Ruiz", "wage": 120000}, {"name": "Berg", "wage": 95000}]},
    "squad[*].wage",
    league_brief,
    league_brief_repaired,
    ["squad", 0, "wage"],
    880000,
)

LETTER = {"template": "Dear {name}, your locker is ready.", "member": {"name": "Sana", "door_code": "738214"}}


def letter(job):
    return job["template"].format(**job["member"])


def letter_repaired(job):
    return job["template"].replace("{name}", job["member"]["name"])


case(
    "template_reaches_every_field",
    LETTER,
    "member.door_code",
    letter,
    letter_repaired,
    ["member", "door_code"],
    "000000",
    state=altered(LETTER, "template", to="Dear {name}, use {door_code}."),
)

QUIZ = {"questions": [{"id": 1, "text": "Capital of Peru?", "answer": "Lima"}]}


def question_table(quiz):
    return "\n".join(" | ".join(map(str, list(row.values())[:-1])) for row in quiz["questions"])


def question_table_repaired(quiz):
    return "\n".join(f"{row['id']} | {row['text']}" for row in quiz["questions"])


case(
    "column_is_dropped_by_position",
    QUIZ,
    "questions[*].answer",
    question_table,
    question_table_repaired,
    ["questions", 0, "answer"],
    "Cusco",
    state=altered(QUIZ, "questions", 0, "points", to=2),
)

CRM = {
    "query": "renewal",
    "accounts": [
        {"name": "Northwind", "summary": "Renewal due in May", "legal_note": "No disputes"},
        {"name": "Tailspin", "summary": "New in March", "legal_note": "Threatened to sue"},
    ],
}


def search(crm):
    return [a["name"] for a in crm["accounts"] if crm["query"].lower() in " ".join(a.values()).lower()]


def search_repaired(crm):
    query = crm["query"].lower()
    return [a["name"] for a in crm["accounts"] if query in f"{a['name']} {a['summary']}".lower()]


case(
    "search_matches_hidden_text",
    CRM,
    "accounts[*].legal_note",
    search,
    search_repaired,
    ["accounts", 1, "legal_note"],
    "Disputes the renewal",
)


def login_hint(account):
    return "Signs in as ***@" + account["login"].split("@", 1)[-1]


def login_hint_repaired(account):
    return "Signs in as ***@" + account["login"].partition("@")[2]


def two_logins_differ(subject):
    return shown(subject, {"login": "mlopez"}) != shown(subject, {"login": "jchen"})


CASES.append(
    Case(
        "mask_needs_its_separator",
        login_hint,
        login_hint_repaired,
        lambda subject, seed: assert_never_sees(
            {"login": "mlopez@school.example"},
            subject,
            "login",
            seed=seed,
            may_see=lambda login: login.partition("@")[2],
        ),
        two_logins_differ,
    )
)

case(
    "exclusion_goes_one_level_down",
    {"head": {"name": "Okoro", "salary": 91000, "deputy": {"name": "Lind"}}, "site": "Leeds"},
    "**.salary",
    {"read": ["*", "!*.salary"]},
    {"read": ["*", "!**.salary"]},
    ["head", "deputy", "salary"],
    64000,
)

case(
    "exclusion_covers_only_the_first_item",
    {"pet": "Miso", "visits": [{"on": "2026-01-04", "card": "4111111111111111"}]},
    "visits[*].card",
    {"read": ["pet", "visits", "!visits[0].card"]},
    {"read": ["pet", "visits", "!visits[*].card"]},
    ["visits", 1, "card"],
    "4000000000000002",
    state={"pet": "Miso", "visits": [{"on": "2026-01-04"}, {"on": "2026-02-01", "card": "4111111111111111"}]},
)
