from pathlib import Path

import pandas as pd
import pytest

import promptlab as lab
from promptlab.cli import run
from tests.browser.test_jupyter import finished, write

expect = pytest.importorskip("playwright.sync_api").expect
RUN = lab.example("judge-run.csv")


def label_by_keyboard(page, count):
    """An output passes if it has the expected answer."""
    for _ in range(count):
        *_, expected, output = page.locator(".x-case .x-text").all_inner_texts()
        page.keyboard.press("p" if f" {expected}" in output else "f")


def check_calibration(file, count):
    labels = lab.calibrate(file, log=RUN).labels
    right = [f" {expected}" in output for expected, output in zip(labels["expected"], labels["output"], strict=True)]
    assert len(labels) == count and labels["truth"].tolist() == right and set(labels["label:sample"]) == {"random"}


def export(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name="Export labels").click()
    download.value.save_as(name)


def test_a_page_is_labelled_by_keyboard_resumed_and_calibrated_from(visit):
    assert run(["label", str(RUN), "--rows", "60", "--out", "label.html"]) == 0
    page = visit(Path("label.html"))
    title, count = page.locator(".x-case h3"), page.locator(".x-progress b")
    label_by_keyboard(page, 11)
    for key in "sfuus":
        page.keyboard.press(key)
    label_by_keyboard(page, 1)
    page.goto(page.url.partition("#")[0])
    expect(title).to_have_text("Output 14")
    label_by_keyboard(page, 8)
    expect(count).to_have_text("20 labelled")
    export(page, "labels.csv")
    check_calibration("labels.csv", 20)

    elsewhere = visit(Path("label.html"))
    pd.read_csv("labels.csv").to_csv("saved-again.csv", sep=";", index=False)
    elsewhere.locator("input[type=file]").set_input_files("saved-again.csv")
    expect(elsewhere.locator(".x-case h3")).to_have_text("Output 22")
    tab = elsewhere.context.new_page()
    tab.goto(elsewhere.url)
    tab.locator(".x-row").nth(50).click()
    label_by_keyboard(tab, 1)
    label_by_keyboard(elsewhere, 1)
    expect(elsewhere.locator(".x-progress b")).to_have_text("22 labelled")
    export(elsewhere, "more.csv")
    assert pd.read_csv("more.csv")["sample"].tolist() == ["random"] * 21 + ["blind"]


def test_the_page_says_when_there_are_enough(visit):
    assert run(["label", str(RUN), "--precision", "0.3", "--out", "label.html"]) == 0
    page = visit(Path("label.html"))
    for key in "pppppppppppp":
        page.keyboard.press(key)
    expect(page.locator(".x-progress")).to_contain_text("no failures yet")
    page.keyboard.press("f")
    expect(page.locator(".x-progress")).to_contain_text("more to go")
    for key in "fffff":
        page.keyboard.press(key)
    expect(page.locator(".x-progress")).to_contain_text("Enough to calibrate")


def test_the_widget_saves_each_label_and_a_new_kernel_resumes(jupyter):
    folder, run_all = jupyter
    for name, done in ("before", 0), ("after", 10):
        write(folder / f"{name}.ipynb", 'import promptlab as lab\nlab.label(lab.example("judge-run.csv"))')
        page = run_all(name)
        finished(page)
        expect(page.locator(".x-case h3")).to_have_text(f"Output {done + 1}")
        page.locator(".x-case .x-text").last.click()
        label_by_keyboard(page, 10)
        page.keyboard.press("f")
        page.keyboard.press("u")
        expect(page.locator(".x-foot")).to_contain_text("Labels are saved in labels.csv")
        page.close()
    check_calibration(folder / "labels.csv", 20)


def test_disagreements_are_filtered_and_open_whole(visit):
    labels = pd.read_csv(lab.example("judge-labels.csv")).drop(columns="split")
    labels.assign(reason="<b>Because</b> " + "so " * 300 + "it ends.").to_csv("labels.csv", index=False)
    assert run(["calibrate", "labels.csv", "--human", "first", "--out", "study.html"]) == 0
    page = visit(Path("study.html"))
    page.get_by_role("button", name="Missed failures").click()
    page.get_by_label("Family", exact=True).select_option("returns")
    expect(page.locator(".x-row")).to_have_count(
        len(labels.query("first == 'fail' and judge == 'pass' and family == 'returns'"))
    )
    expect(page.locator(".x-fact .x-text").last).to_have_text("<b>Because</b> " + "so " * 300 + "it ends.")


@pytest.mark.parametrize(
    ("options", "keys", "labels"),
    [
        (["--scale", "0", "10"], "07a", ["0", "7", "10"]),
        (["--class", "=risky, one", "--class", "safe"], "121", ["'=risky, one", "safe", "'=risky, one"]),
        (["--kind", "pairwise"], "2t1", ["2", "tie", "1"]),
    ],
)
def test_each_kind_has_its_keys_and_resumes_from_its_export(visit, options, keys, labels):
    assert run(["label", str(RUN), *options, "--rows", "9", "--out", "label.html"]) == 0
    page = visit(Path("label.html"))
    for key in keys:
        page.keyboard.press(key)
    export(page, "labels.csv")
    assert pd.read_csv("labels.csv", dtype=str)["human"].tolist() == labels
    elsewhere = visit(Path("label.html"))
    elsewhere.locator("input[type=file]").set_input_files("labels.csv")
    expect(elsewhere.locator(".x-progress b")).to_have_text("3 labelled")
