"""On A4 and at 390 px, nothing is clipped, hidden or split."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from helpers import normal, overlaps, survey

OUTSIDE = """() => [...document.querySelectorAll('body *:not(.main-svg *), .main-svg text')]
    .filter(x => x.closest('#js-plotly-tester') === null && x.checkVisibility())
    .filter(x => (r => r.width && (r.left < -1 || r.right > 391))(x.getBoundingClientRect()))
    .map(x => x.outerHTML.slice(0, 80))"""


def boxes(locator):
    return locator.evaluate_all(
        "all => all.map(x => x.getBoundingClientRect())"
        ".map(r => [r.left, r.top, r.right, r.bottom])"
    )


def swipe(page, path):
    touch = page.context.new_cdp_session(page)
    for i, (x, y) in enumerate(path):
        event = {"type": "touchMove" if i else "touchStart", "touchPoints": [{"x": x, "y": y}]}
        touch.send("Input.dispatchTouchEvent", event)
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def printed(page, folder):
    """Print the page, and return the text and the pixels of each sheet."""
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
    assert page.locator(".scores .main-svg").first.bounding_box()["width"] < 500  # as it was
    assert not page.locator("details[open]").count()


def test_the_3d_plot_is_not_blank_on_paper(report, visit, tmp_path):
    page = visit(report(survey(), k=3))
    page.add_style_tag(content="figure:not(:has([data-view=scores_3d])) {display: none}")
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
        page = visit(f"{folder}/report.html", phone=True, unfolded=True)
        assert page.evaluate("[innerWidth, document.documentElement.scrollWidth]") == [390, 390]
        assert not page.evaluate(OUTSIDE)
        if folder == "run":  # one component gives bars with their numbers, not a block of colour
            assert len(page.locator(".bartext").all_text_contents()) == 19

    for view in ("scores", "scores_3d"):
        plot = page.locator(f"[data-view={view}]")
        plot.evaluate("x => x.scrollIntoView()")
        before = page.evaluate("scrollY")
        swipe(page, [(200, y) for y in range(300, 100, -20)])
        page.wait_for_function("before => scrollY > before + 100", arg=before)


def test_a_finger_picks_unselects_and_turns_and_every_number_has_room(report, visit):
    frame = pd.DataFrame(normal(40, 10), columns=[f"measurement {i}" for i in range(10)])
    path = report(frame.assign(name=[f"Station {i}" for i in range(40)]), k=10)
    page = visit(path, phone=True, unfolded=True)
    plot = page.locator("[data-view=scores]")
    plot.locator(".point").nth(5).tap(force=True)
    page.locator("#row h3", has_text="Station 5").wait_for(timeout=10_000)
    plot.locator(".nsewdrag").tap(position={"x": 2, "y": 2}, force=True)
    page.locator("#row .hint").wait_for(timeout=10_000)

    controls = boxes(page.locator("figure button:visible, select, #search, .controls label"))
    assert min(bottom - top for _, top, _, bottom in controls) >= 44
    numbers = boxes(page.locator(".heatmap-label text"))
    assert len(numbers) == 100
    assert min(bottom - top for _, top, _, bottom in numbers) >= 11
    labels = boxes(page.locator(".plot:has(.heatmap-label) [class$=tick] text"))
    assert len(labels) == 30
    assert not overlaps([*numbers, *labels])

    dots = np.reshape(boxes(plot.locator(".point")), (-1, 2, 2)).mean(axis=1)
    unled = plot.locator(".annotation:not(:has(.annotation-arrow-g)) .annotation-text")
    assert unled.count() > 5
    for name, box in zip(unled.all_text_contents(), boxes(unled), strict=True):
        nearest = np.linalg.norm(dots - np.clip(dots, box[:2], box[2:]), axis=1).argmin()
        assert name == f"Station {nearest}"

    solid, eye = page.locator("[data-view=scores_3d]"), "x => x.layout.scene.camera.eye"
    solid.evaluate("x => x.scrollIntoView()")
    before, y = solid.evaluate(eye), solid.bounding_box()["y"] + 200
    swipe(page, [(x, y) for x in range(100, 240, 20)])
    assert solid.evaluate(eye)["x"] > before["x"] + 0.5
