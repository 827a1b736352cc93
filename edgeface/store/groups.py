"""Groups, each with the text of its weekly schedule."""

import msgspec

from edgeface.errors import EdgefaceError
from edgeface.store.database import Database
from edgeface.store.people import clean_name, name_key

MOST_GROUPS = 1000


class Group(msgspec.Struct, frozen=True):
    name: str
    schedule: str


class Groups:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Group]:
        sql = "SELECT name, schedule FROM groups ORDER BY name_key"
        return [Group(*row) for row in self._database.query(sql)]

    def named(self, name: str) -> Group | None:
        sql = "SELECT name, schedule FROM groups WHERE name_key = ?"
        return next((Group(*row) for row in self._database.query(sql, name_key(name))), None)

    def get(self, name: str) -> Group:
        if group := self.named(name):
            return group
        raise EdgefaceError(f'There is no group "{name}". Make it with: edgeface groups set')

    def save(self, group: Group) -> Group:
        """A group keeps the spelling that it was made with, since people refer to it by that."""
        name = clean_name(group.name)
        if any(separator in name for separator in ",;|"):
            raise EdgefaceError("A group's name cannot hold a comma, a semicolon or a bar.")
        with self._database.revising() as connection:
            if not self.named(name) and len(self.all()) >= MOST_GROUPS:
                raise EdgefaceError(f"There may be at most {MOST_GROUPS} groups.")
            connection.execute(
                "INSERT INTO groups VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET schedule = ?3",
                (name_key(name), name, group.schedule),
            )
            return self.get(name)

    def member_counts(self) -> dict[str, int]:
        sql = "SELECT value, count(*) FROM people, json_each(people.groups) GROUP BY value"
        return dict(self._database.query(sql))

    def remove(self, name: str) -> Group:
        with self._database.revising() as connection:
            group = self.get(name)
            # Someone in no group may enter at any time, so emptying it here would widen access.
            if members := self.member_counts().get(group.name):
                raise EdgefaceError(
                    f'"{group.name}" still has members ({members}). Move them first.'
                )
            connection.execute("DELETE FROM groups WHERE name_key = ?", (name_key(name),))
        return group
