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
# Each picture: the command, and the title of a figure in its report ("": the first figure, and
# None: the first screen).
PICTURES = {
    "report": (["run", "data=wine", "k=3"], None),
    "redundant_features": (["run", "data=cars", "k=all"], "Loadings"),
    "whitening": (["sweep", "whitening"], ""),
    "compression": (["sweep", "compression"], ""),
    "denoising": (["run", "k=15", "evaluate=[denoise]"], "Held-out images"),
    "eigenfaces": (["sweep", "eigenfaces", FACES], ""),
    "retrieval": (["run", "k=41", "evaluate=[retrieval]"], "Recall"),
}

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    os.chdir(folder)
    flags = ["--enable-unsafe-swiftshader", "--disable-background-networking"]
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
    page = browser.new_page(viewport={"width": 1280, "height": 680})
    for name, (words, title) in PICTURES.items():
        main([*words, f"hydra.run.dir={name}", f"hydra.sweep.dir={name}"])
        page.goto(Path(name, "report.html").resolve().as_uri())
        figure = page.locator("figure").first
        if title:
            page.locator("details").evaluate_all("all => all.forEach(x => x.open = true)")
            page.add_style_tag(content=".first, .panel { display: block !important }")
            figure = page.locator(f"figure:has(figcaption span:text-is('{title}'))")
        page.wait_for_timeout(3000)
        shot = (page if title is None else figure).screenshot()
        Image.open(io.BytesIO(shot)).convert("RGB").quantize().save(
            HERE / f"{name}.png", optimize=True
        )
