"""Lists the site's cards."""

from edgeface.store.database import Database

_MATCHING = "kind = 'card' AND instr(key, ?)"


def held_cards(
    database: Database, digits: str, limit: int, offset: int
) -> list[tuple[str, str, str]]:
    """Each card that has those digits in it, with its holder's id and name."""
    return database.query(
        f"""SELECT key, person, (SELECT json_extract(value, '$.name') FROM people WHERE id = person)
        FROM person_keys WHERE {_MATCHING} ORDER BY key, person LIMIT ? OFFSET ?""",
        digits,
        limit,
        offset,
    )


def count_cards(database: Database, digits: str) -> int:
    return int(database.query(f"SELECT count(*) FROM person_keys WHERE {_MATCHING}", digits)[0][0])
