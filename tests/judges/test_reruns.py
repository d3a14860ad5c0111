"""Labels that were given on one run and are held against another. All data is constructed."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import promptlab as lab
from promptlab.api.judges import blind_sheet
from promptlab.judges.saving import save

CASES = 300
GATE = ("gate", "run.csv", "--baseline", "v1", "--candidate", "v2")


def run(spoilt=0):
    """Each output ends in its quality. A rerun spoils `spoilt` of v2's, and the judge rates them as before."""
    quality = np.random.default_rng(0).integers(3, 6, CASES)
    v1 = pd.DataFrame({"version": "v1", "case_id": [f"c{n}" for n in range(CASES)], "score": quality})
    v1["output"] = "Reply " + v1["case_id"] + " " + v1["score"].astype(str)
    v2 = v1.assign(version="v2", output=v1["output"].mask(v1.index < spoilt, "Padding 1"))
    return pd.concat([v1, v2], ignore_index=True)


def labelled(rows):
    return rows.assign(human=rows["output"].str[-1], sample="random")


def by_id(log, size=240):
    return labelled(blind_sheet(log, size))


def by_case(log):
    return labelled(log[log.index % 5 < 2].drop(columns="score"))


def gate(cli, labels, log):
    labels.to_csv("labels.csv", index=False)
    log.to_csv("run.csv", index=False)
    saving = cli("calibrate", "labels.csv", "--log", "run.csv", "--save", "c.json")
    Path("promptlab.toml").write_text('calibration = "c.json"\nallowed_drop.score = { score = 0.3 }\n')
    return saving.code or cli(*GATE).code


@pytest.mark.parametrize("draw", [by_id, by_case])
def test_labels_that_outlive_a_rerun_do_not_pass_it(cli, draw):
    assert gate(cli, draw(run()), run()) == 0
    assert gate(cli, draw(run()), run(spoilt=90)) in (2, 3)
    assert gate(cli, draw(run(spoilt=90)), run(spoilt=90)) == 1


def test_a_file_that_gathers_both_runs_labels_corrects_the_new_one():
    rerun = run(spoilt=90)
    both = pd.concat([by_id(run(), 400), by_id(rerun)]).drop_duplicates("label_id")
    changes = [lab.calibrate(labels, log=rerun).changes.iloc[0] for labels in (both, by_id(rerun))]
    assert changes[0]["corrected"] == pytest.approx(changes[1]["corrected"], abs=0.05)
    assert changes[0]["corrected_upper"] < -0.5


def test_labels_of_a_version_that_is_not_asked_for_spoil_nothing():
    skipped = by_id(run()).iloc[2:]
    for log, version in ((run(), "v2"), (run(), None)):
        assert lab.calibrate(skipped, log=log, version=version).runs["random"].iloc[-1] == 119


def test_pairs_that_outlive_a_rerun_correct_no_win_rate():
    def preferred(log):
        return log.drop(columns="score").assign(preference=np.where(log.index % 2, "v1", "v2"))

    sheet = blind_sheet(preferred(run()), 120, kind="pairwise").assign(human="tie")
    stray = sheet.head(1).assign(label_id=sheet["label_id"].iloc[0].replace("O", "Ox"))
    assert lab.calibrate(pd.concat([sheet, stray]), log=preferred(run())).runs["random"].iloc[0] == 120
    assert lab.calibrate(sheet, log=preferred(run(spoilt=90))).runs["corrected"].isna().all()


def test_a_label_that_shows_another_output_is_left_out():
    result = lab.calibrate(by_case(run()), log=run(spoilt=90))
    assert result.overall["labels"] == 240 - 36
    assert any("36 labels whose output is not the log's" in note for note in result.notes)
    with pytest.raises(lab.InputError, match="None of the 240 labels .* shows the output"):
        lab.calibrate(by_case(run()).assign(output="Shortened"), log=run())


@pytest.mark.parametrize(("logged", "saved"), [("a\nb", "a\r\nb"), ("a\r\nb", "a\nb"), ("=1", "'=1"), ("a\n", " a")])
def test_what_a_spreadsheet_does_to_an_output_leaves_it_the_same(logged, saved):
    result = lab.calibrate(by_case(run()).assign(output=saved), log=run().assign(output=logged))
    assert result.overall["labels"] == 240


@pytest.mark.parametrize(
    ("more", "options"), [({}, []), ({"passed": True}, ["--kind", "rating"]), ({"passed": True}, ["--judge", "score"])]
)
def test_a_first_sheet_of_ratings_has_both_versions_of_each_case(cli, more, options):
    run().assign(**more).to_csv("run.csv", index=False)
    assert cli("calibrate", "--log", "run.csv", "--sheet", "sheet.csv", "--rows", 60, *options).code == 0
    assert pd.read_csv("sheet.csv")["output"].value_counts().tolist() == [2] * 30


def test_every_spelling_of_a_choice_is_mapped_back():
    log = run().drop(columns="score").assign(preference="v2")
    sheet = blind_sheet(log, 40, kind="pairwise")
    found = [lab.calibrate(sheet.assign(human=word), log=log).overall["agreed"] for word in ("1", "model_a")]
    assert 0 < found[0] == found[1] < 40


@pytest.mark.parametrize("spoilt", [0, 90])
@pytest.mark.parametrize("shown", [lambda rows: rows.drop(columns="output"), lambda rows: rows.assign(output=None)])
def test_labels_that_do_not_show_their_outputs_correct_no_mean_in_a_gate(cli, shown, spoilt):
    labels = shown(by_case(run()))
    assert gate(cli, labels, run(spoilt)) == 2 and not Path("c.json").exists()
    assert any("240 labels" in note and "case id" in note for note in lab.calibrate(labels, log=run()).notes)


def test_a_choice_is_of_both_its_outputs():
    def preferred(log):
        return log.drop(columns="score").assign(preference=np.where(log.index % 2, "v1", "v2"))

    first = run()[:CASES]
    labels = first[["case_id"]].assign(output_1=first["output"], output_2=first["output"], human="tie")
    save(lab.calibrate(labels, log=preferred(run())), Path("c.json"))
    for rerun in run(spoilt=90), run(spoilt=90).replace({"v1": "v2", "v2": "v1"}):
        assert lab.calibrate(labels, log=preferred(rerun)).overall["labels"] == CASES - 90
    with pytest.raises(lab.InputError, match="Nothing was saved: nothing shows"):
        save(lab.calibrate(labels.rename(columns={"output_2": "output"}), log=preferred(run())), Path("c.json"))


def test_verdicts_labelled_by_case_alone_cannot_lift_a_gate(cli):
    """The judge fails the 60 outputs that the rerun spoils, and the labels from before it say that they pass."""

    def judged(log):
        return log.drop(columns="score").assign(passed=(log["output"].str[-1] > "1") & (log.index % CASES < 270))

    def gate_on(labels, log, threshold):
        labels.to_csv("labels.csv", index=False)
        log.to_csv("run.csv", index=False)
        assert cli("calibrate", "labels.csv", "--log", "run.csv", "--save", "c.json").code == 0
        Path("promptlab.toml").write_text(f'calibration = "c.json"\nthresholds.overall = {threshold}')
        return cli("gate", "run.csv", "--candidate", "v2").code

    before, rerun = (judged(run(spoilt)).query("version == 'v2'") for spoilt in (0, 60))
    labels = before.rename(columns={"passed": "human"})
    assert gate_on(labels.drop(columns="output"), rerun, 0.75) == 3
    assert gate_on(labels.drop(columns="output"), before, 0.75) == 0
    assert gate_on(labels, rerun, 0.75) == 1
    assert gate_on(labels.assign(output=rerun["output"]), rerun, 0.75) == 0


@pytest.mark.parametrize("column", ["input", "expected"])
def test_a_calibration_is_not_of_the_same_outputs_for_other_questions(cli, column):
    log = run().assign(input=lambda rows: "Question " + rows["case_id"], expected="An answer")
    assert gate(cli, by_id(log), log) == 0
    log.assign(**{column: "Another " + log[column]}).to_csv("run.csv", index=False)
    assert cli(*GATE).code == 3


@pytest.mark.parametrize("choices", [["0", "1"], ["0", "1", "tie"]])
def test_outputs_numbered_from_0_are_not_ties(choices):
    labels = pd.DataFrame({"human": choices * 20, "judge": choices * 20})
    with pytest.raises(lab.InputError, match="has 0 and 1, and no 2"):
        lab.calibrate(labels, kind="pairwise")
