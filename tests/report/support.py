import payload_fx as fx
from tests.audit.support import ASSESSOR, PAYER, case, reply, stamp


def busy_case():
    """`case`, then 7: the payer is blocked; 8 and 10: edits are held; 9: the first of those are denied."""
    ledger = reply(case(), PAYER, {"updateElements": {"claimant.name": "Mallory"}})
    ledger = reply(ledger, ASSESSOR, {"updateElements": {"payout": 7001}})
    held = ledger.entries[8].holds[0]
    ledger = fx.record_approval(ledger, held, by="Linus", granted=False, **stamp(ledger)).unwrap()[0]
    return reply(ledger, ASSESSOR, {"updateElements": {"payout": 7002}})


def texts(tab, selector):
    """The text of each match that is displayed, with its spaces evened out."""
    script = "all => all.filter(one => one.checkVisibility()).map(one => one.innerText)"
    return [" ".join(text.split()) for text in tab.eval_on_selector_all(selector, script)]


def shown(tab):
    return [*map(int, texts(tab, "article .number"))]


def settled(tab):
    """The page answers a change of address in a task of its own."""
    tab.evaluate("new Promise(done => setTimeout(done, 10))")
    return tab


def follow(tab, selector):
    tab.click(selector)
    return settled(tab)
