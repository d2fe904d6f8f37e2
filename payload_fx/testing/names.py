"""Other ways to name a key, an item or a place, which a guard may not know and the code behind it may."""

from collections.abc import Iterator
from urllib.parse import quote

from payload_fx.problems import Location, format_path
from payload_fx.testing.plain import distinct, get, is_container, parts
from payload_fx.values import Plain


def respellings(key: str) -> list[str]:
    """Texts that become the key once code trims, folds, decodes or normalises them."""
    first, *others = key.split("_")
    wide = chr(ord(key[0]) + 0xFEE0) + key[1:] if key[:1].isalpha() and key.isascii() else key
    spellings = [key.upper(), key.title(), key.lower(), f" {key}", f"{key} ", key.replace("_", "-"), wide]
    spellings += [key.replace("_", " "), first + "".join(map(str.title, others)), f"_{key}", f"{key}."]
    spellings += [f"./{key}", f"/{key}", f"{key}/", f"x/../{key}", key.replace("/", "//")]
    spellings += [key.replace("/", "\\"), quote(key, safe=""), f"{key}\n", key.replace("-", "")]
    spellings += [f"%{ord(key[0]):02X}{key[1:]}", f"0{key}" if key.isdecimal() else key] if key else []
    return [spelling for spelling in distinct(spellings) if spelling != key]


def path_texts(at: Location, content: Plain) -> list[str]:
    """A place as one text, in the notations that code splits."""
    segments = [*map(str, at)]
    from_end = [
        str(segment - len(held))
        if isinstance(held := get(content, at[:n]), list) and isinstance(segment, int)
        else str(segment)
        for n, segment in enumerate(at)
    ]
    padded = [f"0{segment}" if isinstance(segment, int) else segment for segment in at]
    joined = [mark.join(way) for way in (segments, from_end, padded) for mark in (".", "/")]
    joined += ["/" + text for text in joined[1::2]]
    odd = [
        f".{joined[0]}",
        f"{joined[0]}.",
        "..".join(segments),
        f"/{joined[1]}/",
        f"//{joined[1]}",
        "__".join(segments),
    ]
    return distinct([format_path(at), *joined, *odd, f"$.{format_path(at)}"])


def names_for(at: Location, content: Plain) -> list[Plain]:
    """What a tool's argument might hold to pick this place or one above it, the plainest first."""
    ends = [at[:depth] for depth in range(len(at), 0, -1)]
    exact = distinct(name for place in ends for name in _own_names(place, content))
    whole = [text for place in ends for text in path_texts(place, content)]
    inner = [text for n in range(1, len(at) - 1) for text in path_texts(at[n:], get(content, at[:n]))[:6]]
    texts = [name for name in (*exact, *map(format_path, ends)) if isinstance(name, str)]
    return distinct([*exact, *whole, *inner, *(other for text in texts for other in respellings(text))])


def _own_names(at: Location, content: Plain) -> Iterator[Plain]:
    """A key. For a list item its position, counted in each way, and the values by which it could be found."""
    last, item = at[-1], get(content, at)
    yield last
    if isinstance(last, int) and isinstance(items := get(content, at[:-1]), list):
        positions = [last, last - len(items), last + 1, last + len(items), last - 1]
        fields = [item, *(value for _, value in parts(item)[:6])]
        found = [value for value in fields if isinstance(value, str | int) and not is_container(value)]
        yield from (*positions, *found, *map(str, (*positions[:2], *found)))
    elif isinstance(last, str) and last.isdecimal() and len(last) < 16:
        yield int(last)
