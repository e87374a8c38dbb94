import pytest


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr("reviewtui.models.client.FIRST_WAIT", 0.001)
