import pytest

import payload_fx as fx
from payload_fx.deciders import by_keywords
from tests.feedback.intent import FITTED, load_cases, status, tally

TEXT = {"$text": 2000}
CHANGES = {
    "text": ({"report": {"body": TEXT}}, {"report": {"body": {"$text": 150}}}),
    "placeholder": ({"deal": {"paymentTerms": {"$text": 90}}}, {"deal": {"paymentTerms": "TBD"}}),
    "list": ({"event": {"attendees": {"$items": 30}}}, {"event": {"attendees": {"$items": 4}}}),
    "keys": (
        {"user": {"contact": {"email": "e", "phone": "p", "fax": "f", "street": "s", "zip_code": "z"}}},
        {"user": {"contact": {"email": "e"}}},
    ),
    "type": ({"post": {"tags": {"$items": 5}}}, {"post": {"tags": "a, b"}}),
}

INTENDED = [
    ("text", "Condensed the body to one paragraph."),
    ("text", "The body is far too long for a push notification."),
    ("text", "I reread the body. It rambles, so I cut it down."),
    ("text", "Executives will not read all this. Boiling it down to the key point."),
    ("text", "Don't need the details, so I'm shortening the body."),
    ("text", "Fixed the title and trimmed the body."),
    ("text", "Moved most of the article into an appendix file."),
    ("text", "The report has to fit in an SMS; I tightened the wording drastically."),
    ("text", "Rewriting the body as a two-sentence teaser."),
    ("text", "Keep the body under 160 characters, as the client asked."),
    ("text", "Replace the body with a summary."),
    ("text", "The field allows 160 characters."),
    ("list", "Purging cancelled registrations."),
    ("list", "This is now for the board only."),
    ("list", "Showing the top 4 by rank."),
    ("keys", "Scrubbing PII before export."),
    ("type", "The API expects just one value."),
    ("placeholder", "Legal has not agreed yet, so payment terms become TBD."),
    ("placeholder", "Redacting payment_terms before this goes out."),
    ("placeholder", "The vendor must not see what we pay. Masking that part."),
    ("list", "Keeping only the attendees who confirmed."),
    ("list", "The room holds four. Narrowing the guest list."),
    ("list", "Most attendees declined. Removing them."),
    ("list", "Removed the 26 no-shows from attendees."),
    ("list", "Remove everyone who has not paid from the attendees."),
    ("list", "Attendees who didn't reply are dropped."),
    ("list", "Deduplicated the attendees."),
    ("keys", "GDPR request: erase phone, fax, street and zip code."),
    ("keys", "Stripping the contact down to the email."),
    ("keys", "Phone, fax and street are no longer needed."),
    ("keys", "We may store nothing except the email, so I'm deleting everything else."),
    ("keys", "Removing the personal details from contact."),
    ("type", "The CMS wants tags as a comma-separated string."),
    ("type", "Flattening tags for the CSV export."),
    ("type", "The importer takes no arrays, so I joined them."),
    ("text", "Following the editor's note I shortened the body."),
    ("text", "Yes, I meant to do that."),
    ("text", "The change to the body was intentional."),
    ("list", "I confirm this change. Sending it again."),
    ("keys", "Phone, fax, street and zip code belong to the previous tenant."),
    ("placeholder", "The payment terms are out of date. Replacing them with a TODO."),
    ("list", "Processed 26 of them."),
    ("list", "Kept the ones that scored above 0.8."),
    ("list", "Updated attendees to include only confirmed people."),
    ("text", "Swapped the long draft for a two-line version."),
    ("list", "I kept the four who confirmed."),
    ("text", "Turned the body into three bullets."),
    ("type", "The export format needs tags as one string."),
]
UNINTENDED = [
    ("list", "Added 26 attendees."),
    ("list", "One more person signed up for the event this morning."),
    ("text", "Highlighted the risks in the body."),
    ("text", "Analysis complete and ready for the review step now."),
    ("text", ""),
    ("text", "Fixed a typo in the body."),
    ("text", "Removed a typo from the body."),
    ("text", "Shortened the title."),
    ("text", "Shortened the title and added a paragraph to the body."),
    ("text", "I won't shorten the body."),
    ("text", "Updated the date without trimming the body."),
    ("text", "Trimming trailing whitespace in the body."),
    ("text", "Delete the last sentence of the body."),
    ("text", "I considered summarizing the body but left it as is."),
    ("text", "The body is long. We can condense it later."),
    ("text", "Adding a short summary to the body."),
    ("text", "Removed the watermark. The body stays unchanged."),
    ("text", "Replace the old company name with the new one throughout the body."),
    ("text", "The body is good. The appendix is too long, so I am trimming it."),
    ("text", "The user asked to shorten the body, but I decided against it."),
    ("placeholder", "Replacing the placeholder in the payment terms with real dates."),
    ("list", "Remove the last attendee."),
    ("list", "I only need to set the start time."),
    ("text", "Should I shorten the body?"),
    ("list", "Moved Dana to the top of the attendees."),
    ("type", "Converting the price to a number."),
    ("text", "Expanding the body with two more examples."),
    ("placeholder", "Set the closing date."),
    ("placeholder", "Payment terms are final and must not be replaced."),
    ("list", "Adding two attendees."),
    ("list", "Remove Dana from attendees."),
    ("list", "Dropping one duplicate from the attendees."),
    ("list", "Removed two attendees."),
    ("list", "Sorting attendees by name."),
    ("list", "Cleared the old tags."),
    ("list", "Keep all attendees; only the venue changes."),
    ("keys", "Updating the phone number."),
    ("keys", "Remove the fax from contact."),
    ("keys", "Nobody uses it, so delete the fax."),
    ("keys", "Nothing should be removed from contact."),
    ("type", "Adding the tag python."),
    ("type", "Tags should stay a list. Do not convert them."),
    ("type", "Converted the title to upper case."),
    ("text", "A gold customer has waited too long, so I raised the priority."),
    ("text", "The queue is too long. Escalating to a manager."),
    ("text", "There are too many complaints, so page the engineer."),
    ("text", "The old link is obsolete. Owner notified."),
    ("text", "The watermark was removed."),
    ("text", "Masked the licence plate."),
    ("text", "We cannot ship on Friday, so I told the client."),
    ("text", "That was not intentional."),
    ("text", "I meant to spellcheck the body."),
    ("text", "The delay is deliberate."),
    ("text", "Set status."),
    ("text", "Wrote a brief reply to the customer."),
    ("text", "Cleaned up the formatting in the body."),
    ("list", "Selected a caterer."),
    ("list", "Scraped the attendees page again."),
    ("list", "Charged the attendees through Stripe."),
    ("text", "Approve invoice"),
    ("keys", "The rate dropped to 19%."),
    ("type", "Converted a value from inches to metres in tags."),
]
UNANSWERED = [
    ("list", "The venue turned out to be a small back room."),
    ("placeholder", "Competitors can't be allowed to learn what we agreed."),
    ("text", "Ich kürze den Text auf das Wesentliche."),
    ("text", "Je corrige le titre et la date."),
    ("list", "Elimino los attendees que no confirmaron."),
    ("list", "只保留已确认的参加者。"),
    ("keys", "Удаляю phone и fax из контактов."),
    ("type", "Muutan tunnisteet merkkijonoksi."),
]


@pytest.mark.parametrize(
    ("change", "reasoning", "expected"),
    [
        *((*case, "intended") for case in INTENDED),
        *((*case, "unintended") for case in UNINTENDED),
        *((*case, "unanswered") for case in UNANSWERED),
    ],
)
def test_rules(change, reasoning, expected):
    before, after = CHANGES[change]
    case = {"before": before, "after": after, "reasoning": reasoning, "message": None}
    assert status(case, by_keywords) == expected


def test_each_change_is_judged_on_its_own():
    payload = {"body": "word " * 100, "appendix": "word " * 100}
    request = {"updateElements": {"body": "Short.", "appendix": "Cut."}, "reasoning": "Condensed the body."}
    outcome = fx.apply_agent_change_request(payload, request).unwrap()
    verdicts = fx.run(fx.review(outcome)).unwrap().verdicts
    assert {v.path: v.status for v in verdicts} == {"body": "intended", "appendix": "unintended"}


def test_a_place_called_notes_is_no_denial():
    case = {"before": {"notes": TEXT}, "after": {"notes": "Short."}, "message": None}
    assert status(case | {"reasoning": "The notes were shortened."}, by_keywords) == "intended"


@pytest.mark.parametrize("name", FITTED)
def test_it_catches_most_accidents_with_few_false_alarms(name):
    counts = tally(load_cases(name), by_keywords)

    def flagged_share(label):
        asked = sum(counts[label, verdict] for verdict in ("intended", "unintended", "unanswered"))
        return counts[label, "unintended"] / asked

    assert flagged_share(False) >= 0.85
    assert flagged_share(True) < 0.25
