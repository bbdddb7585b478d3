import warnings
from pathlib import Path

import pytest

import pcalab
from pcalab_plugins.outputs.report.page import run_page

PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}


@pytest.fixture
def visit(browser):
    """Open a file, and fail on any console error, dialog or request."""
    pages, trouble = [], []

    def open_file(path, phone=False):
        page = browser.new_page(
            **(PHONE if phone else {"viewport": {"width": 1280, "height": 900}})
        )
        pages.append(page)
        page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda r: r.url.startswith(("http", "ws")) and trouble.append(r.url))
        page.goto(Path(path).resolve().as_uri())
        assert not trouble
        page.wait_for_function(
            "[...document.querySelectorAll('.plot')].every(p => p.querySelector('.main-svg'))"
        )
        return page

    yield open_file
    for page in pages:
        page.close()
    assert not trouble


@pytest.fixture
def analyze():
    """Run `pcalab.analyze` without warnings. By default, only `variance` is evaluated."""

    def quietly(data, **keys):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pcalab.PcalabWarning)
            return pcalab.analyze(data, **{"evaluate": ["variance"], **keys})

    return quietly


@pytest.fixture
def report(tmp_path, analyze):
    """Write a report without using a store, and return its path."""

    def write(data, **keys):
        (path := tmp_path / "report.html").write_text(run_page(analyze(data, **keys).record))
        return path

    return write
