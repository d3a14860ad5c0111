"""promptlab replaces only what it wrote and nobody has changed, and leaves it no more readable."""

import json
import os
import shutil
import stat
from pathlib import Path

import nbformat
import pytest

from promptlab.errors import Choice, InputError
from promptlab.report.destination import check_destination, default_destination
from promptlab.report.stamps import Stamp, stamped_page
from promptlab.write.atomic import add_line, replacing, write_atomic
from tests.logs import ASSISTANT, DATA, ROOT, write

posix = pytest.mark.skipif(os.name != "posix", reason="needs modes and links")


def mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def own_notebook():
    cells = [nbformat.v4.new_code_cell(source) for source in ("logs = None\ntext = True", "print('The finding')")]
    cells[0].metadata["tags"] = ["parameters"]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), "mine.ipynb")
    return "review", "log.csv", "--notebook", "mine.ipynb"


def save_again(path, added=None):
    """As Jupyter does, which lays the file out afresh."""
    notebook = nbformat.read(path, 4)
    if added:
        notebook.cells.append(nbformat.v4.new_markdown_cell(added))
    nbformat.write(notebook, path)


@posix
def test_a_file_keeps_its_mode_and_its_link_and_its_draft_is_private():
    write("kept/log.csv", "earlier").chmod(0o640)
    Path("link.csv").symlink_to("kept/log.csv")
    with replacing(Path("link.csv")) as draft:
        assert mode(draft) == 0o600
        draft.write_text("later")
    assert Path("link.csv").is_symlink() and Path("kept/log.csv").read_text() == "later"
    assert mode("kept/log.csv") == 0o640


@posix
def test_a_new_file_has_the_usual_mode_and_a_pipe_is_not_replaced():
    write_atomic(Path("new.csv"), "")
    assert mode("new.csv") == mode(write("usual.csv", ""))
    os.mkfifo("pipe.csv")
    with pytest.raises(InputError, match="not an ordinary file"):
        write_atomic(Path("pipe.csv"), "")


def test_a_file_that_appears_meanwhile_is_kept():
    with pytest.raises(InputError, match="exists"), replacing(Path("out.csv"), new=True):
        write("out.csv", "theirs")
    assert os.listdir() == ["out.csv"] and Path("out.csv").read_text() == "theirs"


def test_a_line_for_git_changes_no_other_byte():
    path = write(".gitattributes", b"*.csv text\r\n\xe9")
    for _ in range(2):
        add_line(path, "ledger.jsonl merge=union")
    assert path.read_bytes() == b"*.csv text\r\n\xe9\r\nledger.jsonl merge=union\r\n"


@posix
def test_a_report_replaces_itself_until_someone_adds_to_it(cli):
    review = own_notebook()
    page, beside = Path("reports/mine.html"), Path("reports/mine.ipynb")
    cli(*review)
    page.chmod(0o600)
    save_again(beside)
    assert cli(*review).out.endswith(f"{page}\n") and mode(page) == 0o600

    save_again(beside, added="My notes")
    moved = cli(*review)
    assert moved.out.endswith("mine-2.html\n") and str(page) in moved.err
    refused = cli(*review, "--out", page)
    assert refused.code == 2 and "has been changed" in refused.err
    assert "My notes" in beside.read_text()


@pytest.mark.parametrize(
    "edit",
    [
        lambda html: html.replace("Block", "Pass"),
        lambda html: html + "Signed",
        lambda html: html.replace("no-text", "text"),
        lambda html: "<p>Mine</p>",
    ],
)
def test_a_page_that_is_not_as_it_was_written_stays(edit):
    stamp = Stamp.of({"text": False}, "a → b")
    usual, _ = default_destination("review", "a → b", stamp)
    html = stamped_page("<p>\nBlock</p>", stamp)
    write(usual, html.replace("\n", "\r\n"))
    assert default_destination("review", "a → b", stamp)[1] == usual

    write(usual, edit(html))
    assert default_destination("review", "a → b", stamp)[1] != usual
    with pytest.raises(InputError, match="has been changed"):
        check_destination(usual, text=False)


def test_no_two_reviews_share_a_default_name():
    long = "a-model-with-a-long-name-" * 3
    reviews = [({}, f"v1 → {long}1"), ({}, f"v1 → {long}2"), ({}, "v1 → a/b"), ({}, "v1 → a b")]
    reviews += [({"candidate": long * 2 + end}, f"v1 → {long}…") for end in "12"]
    reviews += [(more, "v1 → a b") for more in ({"text": False}, {"held_out": True}, {"logs": ["other.csv"]})]
    pages = []
    for parameters, subject in reviews * 2:
        stamp = Stamp.of(parameters, subject)
        pages.append(write(default_destination("review", subject, stamp)[1], stamped_page("", stamp)))
    assert len(set(pages)) == len(reviews) and pages[: len(reviews)] == pages[len(reviews) :]


def test_a_full_page_never_replaces_one_without_text():
    page = write("shared.html", stamped_page("", Stamp.of({"text": False}, "")))
    check_destination(page, text=False)
    with pytest.raises(InputError, match="made with text=False"):
        check_destination(page, text=True)


@pytest.fixture
def unstamped():
    """A page made with --no-text before pages had stamps, under its default name."""
    Path("reports").mkdir()
    for ending in ("html", "ipynb"):
        shutil.copy(ROOT / f"tests/fixtures/stored/report-1.{ending}", f"reports/mine.{ending}")
    return Path("reports/mine.html")


def test_an_untouched_report_from_before_stamps_is_replaced_by_the_same_review(cli, unstamped):
    review = own_notebook()
    assert cli(*review).out.endswith("mine-2.html\n")
    assert cli(*review, "--no-text").out.endswith(f"{unstamped}\n")


@pytest.mark.parametrize("words", ["The finding", "<style>", "<script>", "</body>", None])
def test_a_changed_report_from_before_stamps_stays(unstamped, words):
    check_destination(unstamped, text=False)
    if words:
        write(unstamped, unstamped.read_text("utf-8").replace(words, words + "mine"))
    else:
        save_again(unstamped.with_suffix(".ipynb"), added="My notes")
    with pytest.raises(InputError, match="has been changed"):
        check_destination(unstamped, text=False)


def test_a_changed_calibration_stays(cli):
    save = ("calibrate", DATA / "judge-labels.csv", "--human", "first", "--save", "judge.json")
    shutil.copy(ROOT / "tests/fixtures/stored/calibration-1.json", "judge.json")
    assert [cli(*save).code, cli(*save).code] == [0, 0]
    edited = json.dumps(json.loads(Path("judge.json").read_text()) | {"pin": "mine"})
    write("judge.json", edited)
    assert "was changed" in cli(*save).err and Path("judge.json").read_text() == edited


@pytest.mark.parametrize(
    "options",
    [
        ("--candidate", "v8", "--candidate=v9"),
        ("--format", "json", "--format", "text"),
        ("--column", "score=a", "--column", "score=b"),
        ("--column", "passed=a", "--column", "Verdict=b"),
    ],
)
def test_an_option_given_twice_is_refused(cli, options):
    result = cli("gate", ASSISTANT, *options)
    assert result.code == 2 and "more than once" in result.err


def test_a_list_adds_up(cli):
    rows = cli("rates", ASSISTANT, "--by", "family", "--by", "protected", "--format", "json").json()
    assert {"family", "protected"} <= rows[0].keys()


def test_a_command_that_is_offered_repeats_no_option():
    choice = Choice("", {"passed": "b"}, baseline="v1", candidate="v2")
    command = ["gate", "--baseline", "v1", "--column=passed=a", "--column", "family=f", "log.csv"]
    assert choice.added_to(command) == ["gate", "--column", "family=f", "log.csv", *choice.flags]
