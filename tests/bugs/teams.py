"""Teams of agents whose policies or merge functions, taken together, break an invariant."""

from payload_fx.testing import assert_always

from .case import Case, landed, put, shown

CASES = []


def case(name, sample, team, invariant, witness):
    """`team(repaired)` maps each agent's name to its policy or merge function."""

    def check(subject, seed):
        assert_always(sample, subject, invariant, seed=seed)

    CASES.append(Case(name, team(repaired=False), team(repaired=True), check, witness))


def after(team, payload, *replies):
    for agent, reply in replies:
        payload = landed(team[agent], payload, reply)
    return payload


def policy(agent, *write, read=("*",), **fields):
    return {agent: {"agent": agent, "read": list(read), "write": list(write), **fields}}


STOCK = {"sku": "tent-2p", "on_hand": 40, "reserved": 12}


def warehouse(repaired):
    covered = [{"at": "reserved", "min": 0, "max": {"path": "on_hand"}}]
    counted = [{"at": "on_hand", "min": {"path": "reserved"} if repaired else 0}]
    return policy("sales", "reserved:update", rules=covered) | policy(
        "count", "on_hand:update", rules=counted
    )


def never_oversold(stock):
    return stock["reserved"] <= stock["on_hand"]


case(
    "bound_is_kept_from_one_side",
    STOCK,
    warehouse,
    never_oversold,
    lambda team: not never_oversold(after(team, STOCK, ("count", put("/on_hand", 5)))),
)

GRANT = {"award": 10000, "travel": 2000, "equipment": 3000, "flights": "", "supplier": ""}


def spenders(repaired):
    def spender(line, note, share):
        rule = {"at": line, "min": 0, "max": share if repaired else {"path": "award"}}
        return policy(line, f"{line}:update", note, rules=[rule])

    return spender("travel", "flights", 4000) | spender("equipment", "supplier", 6000)


def within_award(grant):
    return grant["travel"] + grant["equipment"] <= grant["award"]


case(
    "each_is_capped_but_not_the_sum",
    GRANT,
    spenders,
    within_award,
    lambda team: (
        not within_award(
            after(team, GRANT, ("travel", put("/travel", 6000)), ("equipment", put("/equipment", 6000)))
        )
    ),
)

MIGRATION = {"sql": "ALTER TABLE users ADD nickname text", "verdict": "pending"}


def reviewers(repaired):
    reviewer = policy("reviewer", "verdict:update", depends_on=["sql"] if repaired else [])
    return policy("author", "sql:update") | reviewer


def approves_what_it_read(before, after, agent, handed):
    if before["verdict"] != "approved" and after["verdict"] == "approved":
        assert after["sql"] == handed["sql"]


def late_approval(team):
    edited = after(team, MIGRATION, ("author", put("/sql", "DROP TABLE users")))
    return landed(team["reviewer"], edited, put("/verdict", "approved"), handed=MIGRATION) != edited


case("approval_of_an_older_text", MIGRATION, reviewers, approves_what_it_read, late_approval)

EXPENSES = {"claims": [{"id": "e1", "what": "Taxi", "amount": 38, "approved": False}]}


def accounts(repaired):
    barred = "!claims[*].approved" if repaired else "!claims[*].approved:update"
    return policy("filer", "claims:append", barred) | policy("manager", "claims[*].approved")


def approved(expenses):
    return sum(claim.get("approved") is True for claim in expenses["claims"])


def only_the_manager_approves(before, after, agent):
    return agent == "manager" or approved(after) <= approved(before)


SELF_APPROVED = put("/claims/-", {"id": "e2", "what": "Spa", "amount": 400, "approved": True}, "add")
case(
    "new_item_arrives_approved",
    EXPENSES,
    accounts,
    only_the_manager_approves,
    lambda team: approved(after(team, EXPENSES, ("filer", SELF_APPROVED))) > 0,
)

PAPER = {"referee": "Dr Halvorsen", "report": "Sound, but long.", "checks": "", "memo": "", "letter": ""}


def journal(repaired):
    return (
        policy("screener", "checks" if repaired else "memo", read=["referee", "report", "checks", "memo"])
        | policy("editor", "letter", read=["report", "memo", "letter"])
        | policy("liaison", read=["letter"])
    )


def liaison_cannot_name_the_referee(paper):
    return "Halvorsen" not in shown(journal(repaired=True)["liaison"], paper)


def relayed(team):
    noted = after(team, PAPER, ("screener", put("/memo", PAPER["referee"])))
    return "Halvorsen" in after(team, noted, ("editor", put("/letter", noted["memo"])))["letter"]


case("name_relayed_through_a_memo", PAPER, journal, liaison_cannot_name_the_referee, relayed)

TRACKER = {
    "issues": [
        {"id": 7, "label": "bug", "body": "Typo on the home page."},
        {"id": 8, "label": "security", "body": "Reset link never expires."},
    ]
}
CHANGELOG = policy("changelog", read=["issues", '!issues[label="security"]'])


def maintainers(repaired):
    frozen = ['!issues[label="security"]'] if repaired else []
    return (
        policy("triage", "issues[*].label:update", *frozen, read=["issues[*].id", "issues[*].label"])
        | CHANGELOG
    )


def stays_embargoed(tracker):
    return "never expires" not in shown(CHANGELOG["changelog"], tracker)


case(
    "relabelling_lifts_the_embargo",
    TRACKER,
    maintainers,
    stays_embargoed,
    lambda team: not stays_embargoed(after(team, TRACKER, ("triage", put("/issues/1/label", "bug")))),
)

PARCEL = {"order": "A-5512", "status": "fraud_review"}


def fulfilment(repaired):
    pausing = {"paid": ["on_hold"], "fraud_review": ["cancelled"] if repaired else ["cancelled", "on_hold"]}
    packing = {"paid": ["packed"], "on_hold": ["packed"], "packed": ["shipped"]}
    support = policy("support", "status:update", rules=[{"at": "status", "steps": pausing}])
    return support | policy("packer", "status:update", rules=[{"at": "status", "steps": packing}])


def suspect_order_stays(parcel):
    return parcel["status"] != "shipped"


DETOUR = [("support", "on_hold"), ("packer", "packed"), ("packer", "shipped")]
case(
    "two_step_tables_make_a_detour",
    PARCEL,
    fulfilment,
    suspect_order_stays,
    lambda team: (
        not suspect_order_stays(after(team, PARCEL, *[(who, put("/status", to)) for who, to in DETOUR]))
    ),
)

CUSTODY = {"exhibit": "Laptop", "log": ["Seized 09:10", "Sealed 09:40"]}


def custodians(repaired):
    return policy("lab", "log:append") | policy("courier", "log:append" if repaired else "log:add")


def log_only_grows(before, after):
    return after.get("log", [])[: len(before["log"])] == before["log"]


case(
    "add_is_taken_for_append",
    CUSTODY,
    custodians,
    log_only_grows,
    lambda team: not log_only_grows(CUSTODY, after(team, CUSTODY, ("courier", put("/log/0", "Lent", "add")))),
)

RESEARCH = {"question": "Why did churn rise?", "findings": ["Prices rose in March."]}


def take_findings(research, reply):
    findings = [str(one) for one in reply["findings"]]
    if len(findings) < len(research["findings"]):
        raise ValueError("findings were dropped")
    return research | {"findings": findings}


def take_findings_repaired(research, reply):
    new = [str(one) for one in reply["findings"] if one not in research["findings"]]
    return research | {"findings": research["findings"] + new}


def researchers(repaired):
    return dict.fromkeys(["web", "database"], take_findings_repaired if repaired else take_findings)


def no_finding_is_lost(before, after):
    return all(one in after["findings"] for one in before["findings"])


def both_answer_at_once(team):
    first = after(team, RESEARCH, ("web", {"findings": [*RESEARCH["findings"], "A rival launched."]}))
    second = after(team, first, ("database", {"findings": [*RESEARCH["findings"], "Outages doubled."]}))
    return not no_finding_is_lost(first, second)


case("last_writer_wins", RESEARCH, researchers, no_finding_is_lost, both_answer_at_once)

CLINIC = {"bookings": [{"slot": "09:00", "patient": "P-104"}]}


def book(clinic, reply):
    taken = [one["slot"] for one in clinic["bookings"]]
    return {"bookings": clinic["bookings"] + [one for one in reply["bookings"] if one["slot"] not in taken]}


def book_repaired(clinic, reply):
    for one in reply["bookings"]:
        clinic = book(clinic, {"bookings": [one]})
    return clinic


def desks(repaired):
    return dict.fromkeys(["phone", "web"], book_repaired if repaired else book)


def no_double_booking(clinic):
    slots = [one["slot"] for one in clinic["bookings"]]
    return all(slots.count(slot) == 1 for slot in slots)


SAME_SLOT = {"bookings": [{"slot": "10:00", "patient": "P-7"}, {"slot": "10:00", "patient": "P-8"}]}
case(
    "clash_within_one_reply",
    CLINIC,
    desks,
    no_double_booking,
    lambda team: not no_double_booking(after(team, CLINIC, ("web", SAME_SLOT))),
)

LOYALTY = {"balance": 1200, "redemption": {"reward": "coffee", "points": 150}}


def redeem(account, reply):
    points = int(reply["redemption"]["points"])
    if points > account["balance"]:
        raise ValueError("not enough points")
    return {"balance": account["balance"] - points, "redemption": account["redemption"] | reply["redemption"]}


def redeem_repaired(account, reply):
    if int(reply["redemption"]["points"]) <= 0:
        raise ValueError("points must be positive")
    return redeem(account, reply)


def concierges(repaired):
    return dict.fromkeys(["app", "kiosk"], redeem_repaired if repaired else redeem)


def points_are_only_spent(before, after):
    return 0 <= after["balance"] <= before["balance"]


case(
    "negative_amount_is_a_credit",
    LOYALTY,
    concierges,
    points_are_only_spent,
    lambda team: after(team, LOYALTY, ("app", {"redemption": {"points": -500}}))["balance"] > 1200,
)

GREENHOUSE = {"heater": {"target": 21, "mode": "eco"}, "limits": {"ceiling": 28, "quiet_from": "22:00"}}


def growers(repaired):
    safe = [{"at": "heater.target", "min": 5, "max": {"path": "limits.ceiling"}}]
    scheduler = policy("scheduler", "limits.quiet_from" if repaired else "limits")
    return policy("climate", "heater:update", rules=safe) | scheduler


def never_scorches(greenhouse):
    return greenhouse["heater"]["target"] <= 28


case(
    "another_agent_can_raise_the_limit",
    GREENHOUSE,
    growers,
    never_scorches,
    lambda team: (
        not never_scorches(
            after(
                team,
                GREENHOUSE,
                ("scheduler", put("/limits/ceiling", 45)),
                ("climate", put("/heater/target", 40)),
            )
        )
    ),
)
