"""Make the manual's pictures from the examples. In the project's root: python docs/pictures/make.py [NAME...]"""

import io
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import Page, sync_playwright

ASSISTANT = "review data/assistant.csv --baseline v7 --candidate v8"
AGENT = "review data/agent.jsonl --baseline v1 --candidate v2"
ROUTER = "data/support-router/flan-t5.jsonl --baseline small-plain"
PICTURES = {
    "judges": ("calibrate data/judge-labels.csv --human first --human second", "#summary", 700),
    # name: the command that writes the page, the part of the page, and the greatest height in pixels
    "review": (ASSISTANT, "#summary", 700),
    "cases": (ASSISTANT, "#cases", 900),
    "agents": (AGENT, "#behaviour", 700),
    "classes": (f"review {ROUTER} --candidate base-plain", "#classes", 712),
    "scores": ("review data/summaries.csv --baseline v1 --candidate v2", "#summary", 700),
    "ranking": (f"rank {ROUTER}", "#standings", 700),
}
MARGIN, RULE = 16, 2
"""Pixels to add at each side, and to drop at the top, where a line parts one section from the next."""
FLAGS = ["--disable-lcd-text", "--disable-background-networking", "--disable-component-update"]


def photograph(page: Page, part: str, height: int) -> Image.Image:
    """The top of one part of the page, in few enough colours to make a small file."""
    page.evaluate("chartsDrawn")
    box = page.locator(part).bounding_box()
    clip = {
        "x": box["x"] - MARGIN,
        "y": box["y"] + RULE,
        "width": box["width"] + 2 * MARGIN,
        "height": min(box["height"] - RULE, height),
    }
    shot = Image.open(io.BytesIO(page.screenshot(clip=clip, full_page=True)))
    return shot.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)


def main(names: list[str]) -> None:
    with TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        for name in names:
            command, part, height = PICTURES[name]
            report = Path(folder, f"{name}.html")
            subprocess.run([sys.executable, "-m", "promptlab", *command.split(), "--out", report], check=True)
            page = browser.new_page(viewport={"width": 1100, "height": 900}, device_scale_factor=1.5)
            page.goto(report.as_uri())
            photograph(page, part, height).save(Path(__file__).with_name(f"{name}.png"), optimize=True)


if __name__ == "__main__":
    main(sys.argv[1:] or list(PICTURES))
