"""Cards: who holds which, and reading one at a door."""

from contextlib import closing

import msgspec

from edgeface.admin.people import read_card
from edgeface.store.cards import count_cards, held_cards
from edgeface.store.people import People
from edgeface.system.card_pipe import CardListener
from edgeface.web.api.answers import PersonJson
from edgeface.web.context import Context
from edgeface.web.requests import Count, Paged
from edgeface.web.routing import Routes

_LISTEN_S = 5

routes = Routes("Cards")


class CardQuery(Paged):
    """`search` is any part of a number."""

    search: str = ""
    offset: Count = 0


class HeldCard(msgspec.Struct):
    """A card and its holder."""

    card: str
    person: str
    name: str


class CardPage(msgspec.Struct):
    """Sorted by number, as text."""

    cards: list[HeldCard]
    total: int


class NewCard(msgspec.Struct, forbid_unknown_fields=True):
    """Its number, in decimal."""

    card: str


class Presented(msgspec.Struct):
    """Null if none was."""

    card: str | None


@routes("GET", "/cards", "people")
def search(context: Context, query: CardQuery) -> CardPage:
    """List the cards."""
    digits = query.search.strip().lstrip("0")
    rows = held_cards(context.database, digits, query.limit, query.offset)
    return CardPage([HeldCard(*row) for row in rows], count_cards(context.database, digits))


@routes("POST", "/people/<person>/cards", "people")
def give(context: Context, person: str, body: NewCard) -> PersonJson:
    """Give a person one more card."""
    with context.database.writing():
        holder = People(context.database).get(person)
        return context.admin.people.change(holder.id, cards=[*holder.cards, body.card]).public()


@routes("DELETE", "/people/<person>/cards/<card>", "people")
def withdraw(context: Context, person: str, card: str) -> PersonJson:
    """Withdraw one card."""
    with context.database.writing():
        holder = People(context.database).get(person)
        kept = sorted(set(holder.cards) - {read_card(card)})
        return context.admin.people.change(holder.id, cards=kept).public()


@routes("POST", "/cards/read", "people", at_a_station=True)
def read(context: Context) -> Presented:
    """Wait 5 s for a card at the station's reader. It is given to nobody."""
    with closing(CardListener(context.station.config)) as listener:
        return Presented(listener.next_card(_LISTEN_S))
