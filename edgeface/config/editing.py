"""Changes keys in the text of a config file, and keeps every comment."""

import difflib
from collections.abc import Mapping, MutableMapping
from typing import Any

import tomlkit

Key = tuple[str, ...]  # Its tables, then its name.


def edited(text: str, changes: Mapping[Key, Any]) -> str:
    """None turns a key or a table into a comment, and {} makes a table if there is none."""
    document = tomlkit.parse(text)
    for *tables, name in (key for key, value in changes.items() if value is None):
        table: Any = document
        for each in tables:
            table = table.get(each, {})
        table.pop(name, None)
    document = tomlkit.parse(_with_lost_lines_as_comments(text, tomlkit.dumps(document)))
    for key, value in changes.items():
        if value == {}:
            _table(document, key)
        elif value is not None:
            _table(document, key[:-1])[key[-1]] = value
    return tomlkit.dumps(document)


def _table(document: MutableMapping[str, Any], names: Key) -> MutableMapping[str, Any]:
    for name in names:
        if name not in document:
            is_inline = isinstance(document, tomlkit.items.InlineTable)
            document[name] = tomlkit.inline_table() if is_inline else tomlkit.table()
        document = document[name]
    return document


def _with_lost_lines_as_comments(before: str, after: str) -> str:
    old, new, lines = before.splitlines(), after.splitlines(), []
    for kind, start, end, new_start, new_end in difflib.SequenceMatcher(
        None, old, new, False
    ).get_opcodes():
        if kind != "equal":
            lines += [
                line if line.strip()[:1] in ("", "#") else f"# {line}" for line in old[start:end]
            ]
        lines += new[new_start:new_end]
    return "".join(f"{line}\n" for line in lines)
