"""Damage to bytes, and to the values inside a structure."""

import re

ODD_TEXTS = (
    "",
    " ",
    "\0",
    "a/b",
    "#",
    "../x",
    "é" * 300,
    "9" * 5000,
    "~nobody/x",
    "[::",
    "0001-01-01",
)
ODD_TEXTS += ("mqtt://[", "mqtt://a:99999", "a\nb", "person/", "sample/a", "group/", "[]", "{}")
ODD_SCALARS = (
    *ODD_TEXTS,
    None,
    True,
    0,
    -1,
    2**31,
    2**63 - 1,
    0.5,
    1e308,
    float("nan"),
    b"",
    b"\xff",
)
_SPLINTERS = (
    b"[" * 3000,
    b'{"a":' * 3000,
    b"9" * 5000,
    b'"',
    b"\\ud800",
    b"\xff",
    b"\0",
    b"\r",
    b";",
)
_SPLINTERS += (b"nan", b"-inf", b"1e999", b"[]", b"{}", b"true", b"2027-13-45", b"\xef\xbb\xbf")


def damaged(rng, content):
    content = bytearray(content)
    for _ in range(rng.choice((1, 1, 2, 5))):
        at = rng.randrange(len(content) + 1)
        span = slice(at, at + rng.choice((1, 4, 40)))
        match rng.randrange(6):
            case 0:
                content[span] = rng.randbytes(len(content[span]))
            case 1:
                del content[span]
            case 2:
                content[at:at] = content[span] * rng.choice((1, 100))
            case 3:
                del content[at:]
            case _ if words := list(re.finditer(rb'"[^"]*"|[\w.]+', content[:20_000])):
                text = rng.choice(ODD_TEXTS).encode("unicode_escape").replace(b"\\x", b"\\u00")
                content[slice(*rng.choice(words).span())] = rng.choice(
                    (b'"%s"' % text,) * 9 + _SPLINTERS
                )
    return bytes(content)


def flipped(rng, content):
    """Of the same length, so that offsets inside it still hold. Unused, zero bytes are passed over."""
    content = bytearray(content)
    places = [at for at in rng.choices(range(len(content)), k=200) if content[at]]
    for at in places[: rng.choice((1, 2, 8))]:
        content[at] = rng.randrange(256)
    return bytes(content)


def altered(rng, value):
    """One part of a tree of dicts and lists, replaced or taken out."""
    if not isinstance(value, dict | list | tuple) or not value or rng.random() < 0.1:
        if isinstance(value, bytes) and rng.random() < 0.7:
            return rng.choice((damaged, flipped))(rng, value or b".")
        return rng.choice((*ODD_SCALARS, [], {}, [None], [[1, 2]], {"a": [1, 2]}))
    copy = dict(value) if isinstance(value, dict) else list(value)
    key = rng.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    if rng.random() < 0.15:
        del copy[key]
    else:
        copy[key] = altered(rng, copy[key])
    return copy
