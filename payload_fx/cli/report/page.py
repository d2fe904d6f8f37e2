"""Fills the template, to make one HTML page that needs nothing else."""

import hashlib
from base64 import b64encode
from collections import Counter
from importlib.resources import files
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from payload_fx.cli.log_words import erasures_line
from payload_fx.cli.report import overview
from payload_fx.cli.report.reading import Reading, faulty_entry
from payload_fx.cli.report.text import pieces

_TEMPLATES = files("payload_fx.cli") / "templates"


class _Inline(NamedTuple):
    """Our own style sheet or script, with the hash by which the page's security policy admits it alone."""

    text: Markup
    hash: str


def render_page(name: str, reading: Reading, signed_at: str | None = None) -> str:
    jinja = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    jinja.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    jinja.filters |= {"pieces": pieces, "key": overview.key_of}
    cards, last = reading.cards, reading.tally.last
    counts = Counter(kind for card in cards for kind in card.kinds)
    html = jinja.from_string(_read("report.html")).render(
        name=name,
        reading=reading,
        format=last and last.format,
        period=[card.time for card in cards if card.time],
        faults=[(str(fault), faulty_entry(fault)) for fault in reading.faults],
        assurances=_assurances(reading, signed_at),
        questions=overview.questions(cards),
        lanes=overview.lanes(cards),
        column_width=overview.column_width(cards),
        kinds=overview.KINDS,
        counts=counts,
        tone=overview.tone_of,
        link_to=overview.link_to,
        style=_inline("report.css"),
        script=_inline("fields.js", "report.js"),
    )
    # In ASCII the page reads the same through any pipe and locale.
    return html.encode("ascii", "xmlcharrefreplace").decode() + "\n"


def _assurances(reading: Reading, signed_at: str | None) -> list[str]:
    erasures = reading.tally.erasures
    if not reading.faults:
        signed = f"That head was signed by the holder of the public key, who dated it {signed_at}."
        return reading.tally.assurances() + [signed] * (signed_at is not None)
    if reading.is_whole:
        extent = "The entries are shown as they stand now. Do not rely on them until that is explained."
    else:
        extent = "This page ends at the fault. Its answers and counts leave out whatever follows."
    return [extent, *([erasures_line(erasures)] if erasures else [])]


def _inline(*names: str) -> _Inline:
    text = "".join(map(_read, names))
    return _Inline(Markup(text), "sha256-" + b64encode(hashlib.sha256(text.encode()).digest()).decode())


def _read(name: str) -> str:
    return (_TEMPLATES / name).read_text(encoding="utf-8")
