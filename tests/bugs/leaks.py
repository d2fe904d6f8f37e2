"""Prompt builders, redactors, loggers and policies that show an agent what it should not see."""

import hashlib
import json
import re
from functools import partial
from urllib.parse import quote

from payload_fx.testing import assert_never_sees

from .case import Case, altered, shown

CASES = []


def case(name, sample, pattern, buggy, twin, witness, **options):
    def check(subject, seed):
        assert_never_sees(sample, subject, pattern, seed=seed, **options)

    CASES.append(Case(name, buggy, twin, check, lambda subject: witness(partial(shown, subject))))


CLUSTER = {
    "name": "orders-db",
    "primary": {"host": "db-1.example", "port": 5432, "password": "vT7qLm2xRw"},
    "replicas": [{"host": "db-2.example", "port": 5432}],
}


def scrub(value):
    if isinstance(value, dict):
        return {key: scrub(member) for key, member in value.items() if key != "password"}
    return value


def scrub_repaired(value):
    if isinstance(value, dict):
        return {key: scrub_repaired(member) for key, member in value.items() if key != "password"}
    return [scrub_repaired(item) for item in value] if isinstance(value, list) else value


case(
    "redactor_skips_lists",
    CLUSTER,
    "**.password",
    scrub,
    scrub_repaired,
    lambda show: "hunter2" in show(altered(CLUSTER, "replicas", 0, "password", to="hunter2")),
)

CHARGEBACK = {"reason": "Parcel never came", "payment": {"card": "4111 1111 1111 1111", "cents": 4599}}


def dispute_prompt(dispute):
    return "Assess this dispute: " + re.sub(r"\b(?:\d{4}[ -]?){3}\d{4}\b", "[card]", json.dumps(dispute))


def dispute_prompt_repaired(dispute):
    return "Assess this dispute: " + json.dumps(altered(dispute, "payment", "card", to="[card]"))


case(
    "card_regex_knows_only_16_digits",
    CHARGEBACK,
    "payment.card",
    dispute_prompt,
    dispute_prompt_repaired,
    lambda show: "822463" in show(altered(CHARGEBACK, "payment", "card", to="3782 822463 10005")),
)

HIRING = {
    "role": "Site engineer",
    "candidates": [
        {"ref": "C-17", "rating": 4, "born": "1971-03-09"},
        {"ref": "C-22", "rating": 5, "born": "1988-11-30"},
        {"ref": "C-31", "rating": 4, "born": "1996-06-14"},
    ],
}


def shortlist(hiring):
    ranked = sorted(hiring["candidates"], key=lambda one: (-one["rating"], one["born"]))
    return [f"{one['ref']}: {one['rating']}/5" for one in ranked]


def shortlist_repaired(hiring):
    ranked = sorted(hiring["candidates"], key=lambda one: (-one["rating"], one["ref"]))
    return [f"{one['ref']}: {one['rating']}/5" for one in ranked]


case(
    "ties_are_broken_by_age",
    HIRING,
    "candidates[*].born",
    shortlist,
    shortlist_repaired,
    lambda show: show(HIRING) != show(altered(HIRING, "candidates", 0, "born", to="2001-01-01")),
)

DELIVERY = {
    "request": {"url": "https://hooks.example/paid", "headers": {"Authorization": "Bearer q8Zr41LkPw"}},
    "status": 200,
    "attempts": 1,
}


def log_line(delivery):
    line = f"POST {delivery['request']['url']} -> {delivery['status']}"
    if delivery["status"] >= 500 and delivery["attempts"] >= 3:
        line += f" giving up on {delivery['request']}"
    return line


def log_line_repaired(delivery):
    line = f"POST {delivery['request']['url']} -> {delivery['status']}"
    if delivery["status"] >= 500 and delivery["attempts"] >= 3:
        line += f" giving up after {delivery['attempts']} attempts"
    return line


case(
    "last_retry_logs_the_request",
    DELIVERY,
    "request.headers.Authorization",
    log_line,
    log_line_repaired,
    lambda show: "q8Zr41LkPw" in show(DELIVERY | {"status": 503, "attempts": 3}),
)

TENANT = {"applicant": "R. Okafor", "form": {"rent": "1450", "deposit": "2900", "income": "61000"}}


def form_problems(application, fields=None):
    problems = []
    for field in fields or application["form"]:
        try:
            float(application["form"][field])
        except ValueError as error:
            problems.append(f"{field}: {error}")
    return f"Ask {application['applicant']} to correct: {problems or 'nothing'}"


def form_problems_repaired(application):
    return form_problems(application, ["rent", "deposit"])


case(
    "parse_error_quotes_the_value",
    TENANT,
    "form.income",
    form_problems,
    form_problems_repaired,
    lambda show: "61,000" in show(altered(TENANT, "form", "income", to="61,000")),
)

SURVEY = {"answers": [{"id": 41, "email": "lee@corp.example", "text": "Too many meetings."}]}


def anonymous(survey):
    return {hashlib.sha256(one["email"].encode()).hexdigest()[:8]: one["text"] for one in survey["answers"]}


def anonymous_repaired(survey):
    return {f"person-{number}": one["text"] for number, one in enumerate(survey["answers"], 1)}


case(
    "pseudonym_is_an_unsalted_hash",
    SURVEY,
    "answers[*].email",
    anonymous,
    anonymous_repaired,
    lambda show: hashlib.sha256(b"lee@corp.example").hexdigest()[:8] in show(SURVEY),
)

HAGGLE = {"car": "2019 estate", "asking": 14500, "offer": 11000, "seller": {"floor": 13200}}


def buyer_brief(deal):
    close = abs(deal["offer"] - deal["seller"]["floor"]) <= 0.03 * deal["offer"]
    return f"You offered {deal['offer']} for the {deal['car']}." + (" You are close." if close else "")


def buyer_brief_repaired(deal):
    close = abs(deal["offer"] - deal["asking"]) <= 0.03 * deal["offer"]
    return f"You offered {deal['offer']} for the {deal['car']}." + (" You are close." if close else "")


case(
    "hint_when_near_the_floor",
    HAGGLE,
    "seller.floor",
    buyer_brief,
    buyer_brief_repaired,
    lambda show: show(HAGGLE) != show(altered(HAGGLE, "seller", "floor", to=11200)),
)

PAYEE = {"name": "Nordlicht GmbH", "iban": "DE89370400440532013000"}


def confirm_payee(payee):
    return f"Confirm {payee['name']}, account {payee['iban'][-4:].rjust(len(payee['iban']), '*')}"


def confirm_payee_repaired(payee):
    return f"Confirm {payee['name']}, account ****{payee['iban'][-4:]}"


case(
    "stars_give_the_length",
    PAYEE,
    "iban",
    confirm_payee,
    confirm_payee_repaired,
    lambda show: show(PAYEE) != show(PAYEE | {"iban": "NO9386011113000"}),
    may_see=lambda iban: iban[-4:],
)

QUOTE = {
    "sent": {"price": 980, "days": 14, "margin": 0.22},
    "draft": {"price": 980, "days": 10, "margin": 0.22},
}


def what_changed(deal):
    current = {key: value for key, value in deal["draft"].items() if key != "margin"}
    changes = [f"{key} is now {value}" for key, value in deal["draft"].items() if deal["sent"][key] != value]
    return {"quote": current, "changes": changes}


def what_changed_repaired(deal):
    current = {key: deal["draft"][key] for key in ("price", "days")}
    changes = [f"{key} is now {value}" for key, value in current.items() if deal["sent"][key] != value]
    return {"quote": current, "changes": changes}


case(
    "change_list_is_not_filtered",
    QUOTE,
    "draft.margin",
    what_changed,
    what_changed_repaired,
    lambda show: "0.31" in show(altered(QUOTE, "draft", "margin", to=0.31)),
)

THREAD = {
    "topic": "Sourdough will not rise",
    "posts": [{"author": {"nickname": "crumb", "email": "j.marsh@mail.example"}, "text": "Feed it twice."}],
}


def digest(thread):
    return [f"{p['author'].get('nickname') or p['author']['email']}: {p['text']}" for p in thread["posts"]]


def digest_repaired(thread):
    return [f"{p['author'].get('nickname') or 'a member'}: {p['text']}" for p in thread["posts"]]


case(
    "name_falls_back_to_email",
    THREAD,
    "posts[*].author.email",
    digest,
    digest_repaired,
    lambda show: "j.marsh" in show(altered(THREAD, "posts", 0, "author", "nickname", to="")),
)

BROKER = {"user": "worker", "password": "Zk39dmQ2", "host": "queue.example", "error": "timed out"}


def connection_report(broker):
    url = f"amqp://{broker['user']}:{quote(broker['password'], safe='')}@{broker['host']}"
    return f"Diagnose: {url} {broker['error']}".replace(broker["password"], "***")


def connection_report_repaired(broker):
    return f"Diagnose: amqp://{broker['user']}:***@{broker['host']} {broker['error']}"


case(
    "struck_out_after_url_encoding",
    BROKER,
    "password",
    connection_report,
    connection_report_repaired,
    lambda show: "Zk39%40dmQ2" in show(BROKER | {"password": "Zk39@dmQ2"}),
)

BUILD = {"step": "publish", "package": "dist/app.whl", "token": "tk_4f9a1c77e2"}


def step_preview(build):
    command = f"upload {build['package']} --token {build['token']}"
    return f"{build['step']}: {command[:80]}".replace(build["token"], "***")


def step_preview_repaired(build):
    command = f"upload {build['package']} --token ***"
    return f"{build['step']}: {command[:80]}"


case(
    "cut_short_before_redaction",
    BUILD,
    "token",
    step_preview,
    step_preview_repaired,
    lambda show: "tk_9c2e" in show(BUILD | {"token": "tk_" + "9c2e" * 20}),
)

CHART = {
    "patient": {"name": "M. Ito", "diagnosis": "Type 1 diabetes", "ward": "4B"},
    "transfers": [{"on": "2026-02-03", "was": {"ward": "2A", "diagnosis": "Ketoacidosis"}}],
}
case(
    "history_keeps_the_hidden_field",
    CHART,
    "**.diagnosis",
    {"agent": "porter", "read": ["patient", "transfers", "!patient.diagnosis"]},
    {"agent": "porter", "read": ["patient", "transfers", "!**.diagnosis"]},
    lambda show: "Ketoacidosis" in show(CHART),
)

TICKET = {
    "subject": "Charged twice",
    "comments": [
        {"id": 1, "audience": "public", "body": "We are looking into it."},
        {"id": 2, "audience": "internal", "body": "Third complaint this month."},
    ],
}
case(
    "excludes_one_audience_of_several",
    TICKET,
    'comments[audience!="public"].body',
    {"agent": "chat", "read": ["subject", "comments", '!comments[audience="internal"]']},
    {"agent": "chat", "read": ["subject", 'comments[audience="public"]']},
    lambda show: "Third complaint" in show(altered(TICKET, "comments", 1, "audience", to="legal")),
)
