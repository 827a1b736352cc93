import re
from pathlib import Path

import pytest

from edgeface.access.reasons import Reason
from edgeface.config import WebConfig, read_toml
from edgeface.errors import EdgefaceError
from edgeface.web import texts
from edgeface.web.texts import Texts

SHIPPED = Path(texts.__file__).with_name("languages")


@pytest.fixture
def own(tmp_path):
    def own(lines):
        (tmp_path / "own.toml").write_text(lines)
        return Texts(WebConfig(texts_file=tmp_path / "own.toml"))

    return own


@pytest.mark.parametrize("path", sorted(SHIPPED.iterdir()), ids=lambda path: path.stem)
def test_each_language_has_every_text_with_the_same_fields(path):
    def fields(file):
        return {key: sorted(re.findall("{.*?}", text)) for key, text in read_toml(file).items()}

    assert fields(path) == fields(SHIPPED / "en.toml")


def test_every_refusal_that_is_shown_has_a_text():
    refusals = list(Reason)[list(Reason).index(Reason.REMOVED) :]
    assert [reason for reason in refusals if reason not in Texts(WebConfig())] == [Reason.CANCELLED]


def test_own_texts_lie_over_their_language(own):
    mixed = own('language = "pt_BR"\nsuspended = "Desculpe, {name}!"')
    said = mixed.say("suspended", "{seconds}"), mixed.say("suspended"), mixed.say("cancel")
    assert (mixed.language, said) == ("pt-BR", ("Desculpe, {seconds}!", "Desculpe!", "Cancelar"))


@pytest.mark.parametrize(
    ("lines", "complaint"),
    [
        ('language = "Portuguese"', "not a tag like de or pt-BR"),
        ('denied = "No, {nmae}"', "denied has {nmae}, but may only hold {name}"),
        ('idle = "{seconds}"', "idle has {seconds}"),
        ("idle = 3", "idle must be text"),
        ('idel = "x"', "idel is not one of"),
    ],
)
def test_a_slip_stops_the_start(own, lines, complaint):
    with pytest.raises(EdgefaceError, match=complaint):
        own(lines)


def test_a_language_that_is_not_shipped_needs_texts():
    with pytest.raises(EdgefaceError, match="speaks de, en, es, fr, pt"):
        Texts(WebConfig(language="fi"))
