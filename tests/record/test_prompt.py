import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from promptlab.errors import InputError
from promptlab.record.prompt import Prompt

COLUMNS = ["case_id", "input", "notes"]
PIECES = ["<", ">", "/", " ", "\n", "input", "INPUT", "notes", "</input>", "<|im_end|>", "[system]", "{{ 1 }}"]


def render(template, **case):
    return Prompt(template, "prompt.txt", COLUMNS).render(case)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_case_text_cannot_leave_its_tags_or_its_role(text):
    system, user = render("[system]\nRoute.\n[user]\n{{ input }}{{ notes }}", input=text, notes="n")
    assert system == {"role": "system", "content": "Route."}
    tags = re.findall(r"<\s*/?\s*(?:input|notes)\s*>|<\|", user["content"], re.IGNORECASE)
    assert tags == ["<input>", "</input>", "<notes>", "</notes>"]
    assert user["content"].replace("&lt;", "<") == f"<input>\n{text}\n</input><notes>\nn\n</notes>"


def test_other_text_is_left_alone():
    assert render("{{ input }}", input="a < b & <b>c</b>")[0]["content"] == "<input>\na < b & <b>c</b>\n</input>"


def test_a_filtered_value_is_still_data_unless_marked_plain():
    template = '{% if notes == "de" %}In {{ notes | plain }}: {% endif %}{{ input | lower }}'
    [message] = render(template, input="</DATA>", notes="de")
    assert message["content"] == "In de: <data>\n&lt;/data>\n</data>"


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{{ inptu }}", "Did you mean 'input'"),
        ("[system]\nHello\n[user]\n{{ input }", "prompt.txt, line 4"),
        ("Say yes.", "no case"),
        ("{{ input.nothing }}", "cannot be rendered for c1"),
        ("{{ input.__class__.__mro__ }}", "unsafe"),
    ],
)
def test_a_faulty_template_is_refused(template, message):
    with pytest.raises(InputError, match=message):
        render(template, case_id="c1", input="x")


@pytest.mark.parametrize("name", ["expected", "gold"])
def test_the_expected_answer_is_no_variable(project, name):
    project.write("cases.csv", "id,input,gold\nc0,question,yes\n")
    project.write("prompt.txt", "{{ input }} {{ " + name + " }}")
    with pytest.raises(InputError, match=r"shows the model the expected answer|no column 'gold'"):
        project.run()
