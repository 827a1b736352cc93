import pytest

from tests.support.porch import Porch


@pytest.fixture
def new_porch(database, monkeypatch):
    return lambda **options: Porch(database, monkeypatch, **options)


@pytest.fixture
def porch(new_porch):
    return new_porch()
