"""Draw the manual's pictures from real reports, and print the results that the recipes quote.

python docs/images/draw.py FACES_FOLDER

Needs the `test` extra, and Chromium on PATH.
"""

import io
import os
import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from pcalab.cli import main

HERE, FACES = Path(__file__).resolve().parent, str(Path(sys.argv[1]).resolve())
# Each picture: the command, and the title of a figure in its report (None: the explorer).
PICTURES = {
    "report": (["run", "data=wine", "k=3", "evaluate=[]"], None),
    "redundant_features": (["run", "data=cars", "k=all"], "Loadings"),
    "whitening": (["sweep", "whitening"], "retrieval/recall"),
    "compression": (["sweep", "compression"], "compression/psnr"),
    "denoising": (["run", "k=15", "evaluate=[denoise]"], "Held-out images"),
    "eigenfaces": (["sweep", "eigenfaces", FACES], "accuracy/pca"),
    "retrieval": (["run", "k=41", "evaluate=[retrieval]"], "Recall"),
}

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    os.chdir(folder)
    flags = ["--enable-unsafe-swiftshader", "--disable-background-networking"]
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
    page = browser.new_page(viewport={"width": 1150, "height": 1400})
    for name, (words, title) in PICTURES.items():
        main([*words, f"hydra.run.dir={name}", f"hydra.sweep.dir={name}"])
        page.goto(Path(name, "report.html").resolve().as_uri())
        page.wait_for_timeout(3000)
        figure = page.locator("figure", has=page.locator(f"figcaption span:text-is('{title}')"))
        if title:
            shot = figure.screenshot()
        else:
            page.check("#ellipses")
            page.locator("[data-view=scores] .point").nth(18).click(force=True)
            page.mouse.move(0, 0)
            page.wait_for_timeout(2000)
            shot = page.locator("figure:has(#row)").screenshot()
        Image.open(io.BytesIO(shot)).convert("RGB").quantize().save(
            HERE / f"{name}.png", optimize=True
        )
