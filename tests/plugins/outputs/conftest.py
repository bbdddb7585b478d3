import warnings
from pathlib import Path

import pytest

import pcalab
from pcalab_plugins.outputs.report.page import run_page

DRAWN = """[...document.querySelectorAll('.plot')]
    .every(plot => !plot.checkVisibility() || plot.querySelector('.main-svg'))"""
UNFOLD = """document.querySelectorAll('details').forEach(details => details.open = true);
    document.querySelectorAll('.panel').forEach(panel => panel.style.display = 'block')"""
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}


@pytest.fixture
def visit(browser):
    """Open a file, and fail on any console error, dialog or request.

    With `unfolded`, the page shows every finding's figures and every fold at once.
    """
    pages, trouble = [], []

    def open_file(path, phone=False, unfolded=False, size=(1280, 900)):
        laptop = {"viewport": {"width": size[0], "height": size[1]}}
        page = browser.new_page(**(PHONE if phone else laptop))
        pages.append(page)
        page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda r: r.url.startswith(("http", "ws")) and trouble.append(r.url))
        page.goto(Path(path).resolve().as_uri())
        assert not trouble
        if unfolded:
            page.evaluate(UNFOLD)
        page.wait_for_function(DRAWN)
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
