"""On A4 and at 390 px, nothing is clipped, hidden or split."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from helpers import normal, survey

OUTSIDE = """() => [...document.querySelectorAll('body *:not(.main-svg *), .main-svg text')]
    .filter(x => x.closest('#js-plotly-tester') === null && x.checkVisibility())
    .filter(x => (r => r.width && (r.left < -1 || r.right > 391))(x.getBoundingClientRect()))
    .map(x => x.outerHTML.slice(0, 80))"""


def printed(page, folder):
    """Each sheet's text and pixels."""
    if not shutil.which("pdftoppm"):
        pytest.skip("needs Poppler's pdftoppm and pdftotext")
    page.pdf(path=folder / "a4.pdf", format="A4")
    subprocess.run(["pdftoppm", "-r", "96", "-png", "a4.pdf", "sheet"], cwd=folder, check=True)
    text = subprocess.check_output(["pdftotext", "a4.pdf", "-"], cwd=folder, text=True)
    images = [np.asarray(Image.open(x).convert("RGB"), int) for x in sorted(folder.glob("sheet*"))]
    return list(zip(text.split("\f"), images, strict=False))


def test_an_a4_print_has_whole_figures(report, visit, tmp_path):
    frame = survey(200)
    frame.loc[77, "lead"] = 40  # the flagged row lies at the right edge of its plot
    page = visit(report(frame, k=3, drop=["depth"], evaluate=["variance", "outliers"]))
    figures = page.locator("figure").evaluate_all(
        "all => all.map(x => [...x.querySelectorAll('figcaption span, .xtitle')]"
        ".map(y => y.textContent))"
    )
    sheets = printed(page, tmp_path)
    for parts in figures:  # its title and its lowest axis are on one sheet
        assert any(all(part in text for part in parts) for text, _ in sheets), parts
    assert any("Distances" in text and "Station 77" in text for text, _ in sheets)
    assert any("cv.folds" in text for text, _ in sheets)  # the details, which are folded on screen
    for _, image in sheets:
        assert image[:, -45:].min() == 255  # the right margin
    assert page.locator(".plot .main-svg").first.bounding_box()["width"] > 1200  # as it was


def test_the_3d_plot_is_not_blank_on_paper(report, visit, tmp_path):
    page = visit(report(survey(), k=3))
    page.add_style_tag(content="body > :not(.figures), figure:not(:has(canvas)) {display: none}")
    page.locator("[data-view=scores_3d]").scroll_into_view_if_needed()
    (image,) = [image for text, image in printed(page, tmp_path) if "3-D" in text]
    assert np.sum(image[..., 2] - image[..., 0] > 80) > 300  # blue dots


def test_a_phone_shows_it_all_and_a_swipe_scrolls(cli, visit):
    years = [f"{year}年" for year in range(2024, 2005, -1)]
    frame = pd.DataFrame(normal(31, 1) + 0.05 * normal(31, 19, 1), columns=years)
    name = "一个很长的文件名_" * 6 + ".csv"
    frame.assign(地区=[f"第{i}自治区" for i in range(31)]).to_csv(name, index=False)
    cli("run", name, "hydra.run.dir=run")
    cli("run", "-m", "data=wine", "k=2,3", "solver=eig,svd", "hydra.sweep.dir=sweep")
    for folder in ("run", "sweep"):
        page = visit(f"{folder}/report.html", phone=True)
        page.locator("details").evaluate_all("all => all.forEach(x => x.open = true)")
        assert page.evaluate("[innerWidth, document.documentElement.scrollWidth]") == [390, 390]
        assert not page.evaluate(OUTSIDE)
        if folder == "run":  # one component gives bars with their numbers, not a block of colour
            assert len(page.locator(".bartext").all_text_contents()) == 19

    touch = page.context.new_cdp_session(page)
    for view in ("scores", "scores_3d"):
        plot = page.locator(f"[data-view={view}]")
        plot.evaluate("x => x.scrollIntoView()")
        before = page.evaluate("scrollY")
        for kind, y in [("Start", 300), *(("Move", y) for y in range(280, 100, -20)), ("End", 0)]:
            fingers = [{"x": 200, "y": y}] if y else []
            touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": fingers})
        page.wait_for_function("before => scrollY > before + 100", arg=before)


def test_a_tap_picks_a_row(report, visit):
    page = visit(report(survey(12), k=2), phone=True)
    page.locator("[data-view=scores] .point").nth(5).tap(force=True)
    page.locator("#row h3", has_text="Station 5").wait_for(timeout=10_000)
