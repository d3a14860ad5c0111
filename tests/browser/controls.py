"""Using the explorer as a person would."""

import csv


def listed(page):
    page.locator(".x-list:not([aria-busy])").wait_for()
    return page.locator(".x-row .x-id").all_text_contents()


def button(within, name):
    return within.get_by_role("button", name=name).first


def link(within, name):
    return within.get_by_role("link", name=name).first


def export(page, path):
    with page.expect_download() as download:
        button(page, "Export reviews").click()
    download.value.save_as(path)
    return list(csv.DictReader(path.open(encoding="utf-8-sig", newline="")))


def sign(page, name):
    page.get_by_label("Your name").fill(name)
    page.get_by_label("Your name").press("Enter")


def card(page):
    """The candidate's first output."""
    return page.locator(".x-side").last.locator(".x-card").first


def note(page):
    return card(page).get_by_role("textbox", name="Note")
