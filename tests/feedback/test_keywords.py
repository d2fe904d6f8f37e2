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
    ("text", "The client would like the body cut to a paragraph."),
    ("text", "Shortened the body but kept the key figures."),
    ("text", "On second thought, condense the body."),
    ("text", "The body is a bit long for a text message. Cutting it to 160 characters."),
    ("text", "Cut the body by 90%."),
    ("text", "The body goes on forever. Boiling it down for the summary email."),
    ("placeholder", "The payment terms are secret. Hiding them before the file is shared."),
    ("list", "Removing attendees that are on the blocklist."),
    ("list", "Many attendees declined. I'm dropping them and leaving the rest as is."),
    ("list", "Half the attendees have lapsed. They can go."),
    ("list", "Anyone who bounced or hasn't replied in a year comes off the attendees."),
    ("placeholder", "The terms should read 'To be announced'."),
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
    ("text", "I could condense the body, but the reader needs it all."),
    ("text", "Shortening the body is not an option."),
    ("text", "Trim the body? No. It is cited elsewhere."),
    ("text", "The partner wanted me to summarize the body, but I'm leaving it alone."),
    ("text", "The body doesn't need shortening."),
    ("text", "The body isn't too long after all."),
    ("text", "I don't think that there is any good reason at this stage to shorten the body."),
    ("list", "The host asked me to prune the attendees. They stay."),
    ("list", "It's too early to filter the attendees."),
    ("keys", "Removing phone, fax and street would break the mailing."),
    ("placeholder", "I put a placeholder in the start date field."),
    ("text", "Condensing the press release to two lines."),
    ("text", "The slogan was too wordy, so I trimmed it."),
    ("list", "Clearing all the old alerts from the dashboard."),
    ("list", "Dropping expired promo codes."),
    ("list", "Weather has improved. Cleared to depart."),
    ("type", "Flatten the venue object into a string."),
    ("text", "Trimming the body by about 3%."),
    ("text", "Tightening the first sentence of the body."),
    ("text", "Cut 20 words from the body."),
    ("text", "Remove the outdated fax number from the body."),
    ("text", "Tightened the body. Tiny edit."),
    ("list", "Remove a few no-shows from the attendees."),
    ("list", "Two attendees are ill, so I'm dropping them."),
    ("keys", "The fax is dead. Deleting it."),
    ("type", "Removing the draft tag from tags."),
    ("list", "The captain says arrival will be around six in the evening."),
    ("list", "The host doesn't live there any more; the new venue goes in."),
    ("text", "user wants dark mode"),
    ("placeholder", "Using a placeholder for the salary."),
    ("keys", "Nobody uses the fax. Delete that one key."),
]
UNANSWERED = [
    ("list", "The venue turned out to be a small back room."),
    ("placeholder", "Competitors can't be allowed to learn what we agreed."),
    ("list", "Anyone without a medical form is out."),
    ("text", "What the reader is told has to be printable on a stamp."),
    ("text", "Lo dejo en una frase."),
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


def test_a_keyword_in_the_name_of_a_place_is_no_action():
    case = {"before": {"excerpt": TEXT}, "after": {"excerpt": "Short."}, "message": None}
    assert status(case | {"reasoning": "Italicised the name in the excerpt."}, by_keywords) == "unintended"
    assert status(case | {"reasoning": "Shorten the excerpt."}, by_keywords) == "intended"


def test_a_list_is_known_by_its_names():
    case = {"before": {"spot": {"x": 1, "y": 2}}, "after": {"spot": [1, 2]}, "message": None}
    assert status(case | {"reasoning": "The spot is now an array."}, by_keywords) == "intended"


def test_a_null_inside_a_place_does_not_explain_the_whole():
    case = {"before": {"hours": {"sat": 9, "sun": 9}}, "after": {"hours": None}, "message": None}
    assert status(case | {"reasoning": "Set Saturday to null in the hours."}, by_keywords) == "unintended"
    assert status(case | {"reasoning": "Set the hours to null."}, by_keywords) == "intended"


def test_a_digit_in_the_name_of_a_key_is_no_count():
    before = {"home": {"city": "c", "addr1": "a", "addr2": "b", "addr3": "c"}}
    case = {"before": before, "after": {"home": {"city": "c"}}, "message": None}
    assert status(case | {"reasoning": "Unset addr1/addr2/addr3"}, by_keywords) == "intended"


@pytest.mark.parametrize(
    ("message", "expected"), [("Label prepared.", "unanswered"), ("Logo added.", "unintended")]
)
def test_a_closing_message_shows_other_work_only_if_it_names_some(message, expected):
    before, after = CHANGES["text"]
    case = {"before": before, "after": after, "reasoning": "This has to be printable on a stamp."}
    assert status(case | {"message": message}, by_keywords) == expected


@pytest.mark.parametrize("name", FITTED)
def test_it_catches_most_accidents_with_few_false_alarms(name):
    counts = tally(load_cases(name), by_keywords)

    def flagged_share(label):
        asked = sum(counts[label, verdict] for verdict in ("intended", "unintended", "unanswered"))
        return counts[label, "unintended"] / asked

    assert flagged_share(False) >= 0.85
    assert flagged_share(True) < 0.25
