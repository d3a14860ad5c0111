"""Using the explorer as a person would."""

import csv
import time


def listed(page):
    page.locator(".x-list:not([aria-busy])").wait_for()
    return page.locator(".x-row .x-id").all_text_contents()


def button(within, name):
    return within.get_by_role("button", name=name).first


def link(within, name):
    return within.get_by_role("link", name=name).first


def _saved_in(folder):
    """The file that Firefox is saving. It does not tell Playwright of a download that a page made itself."""
    for _ in range(300):
        files = list(folder.iterdir())
        if [file.name for file in files] == ["reviews.csv"] and files[0].stat().st_size:
            return files[0]
        time.sleep(0.1)
    raise AssertionError("Nothing was downloaded")


def export(page, path):
    browser = page.context.browser
    if browser.browser_type.name == "firefox":
        button(page, "Export reviews").click()
        path.parent.mkdir(exist_ok=True)
        _saved_in(browser.downloads).replace(path)
    else:
        with page.expect_download() as download:
            button(page, "Export reviews").click()
        download.value.save_as(path)
    return list(csv.DictReader(path.open(encoding="utf-8-sig", newline="")))


def sign(page, name):
    """With real keys, since Firefox announces no change to a field that Playwright filled."""
    page.get_by_label("Your name").press("ControlOrMeta+a")
    page.keyboard.type(name)
    page.get_by_label("Your name").press("Enter")


def card(page):
    """The candidate's first output."""
    return page.locator(".x-side").last.locator(".x-card").first


def note(page):
    return card(page).get_by_role("textbox", name="Note")
