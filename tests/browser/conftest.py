"""Tests run on a desktop's screen and on a phone's, in the browser that the BROWSER_ENGINE variable names."""

import os

import pytest
from browser.drivers import BROWSERS, SCREENS
from browser.user import IDLE, User

import lfsr_cli as lfsr


def pytest_collection_modifyitems(items):
    """To keep the run short, tests that are marked `desktop` do not run on the phone too."""
    items[:] = [item for item in items if not (item.get_closest_marker("desktop") and "[phone" in item.name)]


def pytest_configure(config):
    config.addinivalue_line("markers", "desktop: the screen makes no difference")


@pytest.fixture(scope="session", params=SCREENS)
def browser(request):
    with BROWSERS[os.environ.get("BROWSER_ENGINE", "chromium")](request.param) as browser:
        yield browser


@pytest.fixture(scope="session")
def page_of(tmp_path_factory):
    """Makes each light field's page once."""
    made = {}

    def page(field, options):
        key = id(field), *((name, id(value)) for name, value in options.items())
        if key not in made:
            made[key] = tmp_path_factory.mktemp("page") / "page.html", field, options  # held, so that no id is reused
            lfsr.view(field, made[key][0], **options)
        return made[key][0]

    return page


@pytest.fixture
def visit(browser, page_of):
    """Opens a light field's page. Any error, dialog or request for another file fails the test."""

    def open_page(field, **options):
        browser.open(page_of(field, options))
        browser.run(IDLE)
        return User(browser, field.size)

    yield open_page
    assert browser.faults() == []
