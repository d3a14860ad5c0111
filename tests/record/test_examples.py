import pytest

from promptlab.errors import InputError

STORE = """id,question,gold,group
c1,reworded under the same id,same id,
e1,Where is my  PARCEL?,same text,
e2,Where is my parcel now?,same group,g1
e3,Where is my invoice?,near,
e4,Reset the password,far,
e5,Where is my parcel today?,nearest,
"""


@pytest.fixture
def shown(project, mock):
    project.write("cases.csv", "case_id,input,expected,group\nc1,Where is my parcel?,yes,g1\n")
    project.write("store.csv", STORE)

    def shown(options=""):
        project.setup(version=f'examples = {{ file = "store.csv"{options} }}')
        project.run()
        return [message["content"] for message in mock.requests[0]["messages"] if message["role"] == "assistant"]

    return shown


def test_fixed_examples_are_turns_that_leave_out_the_case_itself(shown, mock):
    assert shown() == ["near", "far", "nearest"]
    assert mock.requests[0]["messages"][1] == {"role": "user", "content": "<input>\nWhere is my invoice?\n</input>"}


def test_the_nearest_example_comes_last(shown):
    assert shown(", k = 2") == ["near", "nearest"]


def test_an_embedder_decides_what_is_near(shown, project):
    project.write("app.py", "def embed(texts):\n    return [[1, len(text) > 19] for text in texts]\n")
    assert shown(', k = 1, embedder = "app:embed"') == ["far"]


def test_an_embedder_must_give_a_vector_per_text(shown, project):
    project.write("app.py", "def embed(texts):\n    return [1.0]\n")
    with pytest.raises(InputError, match="one finite vector per text"):
        shown(', k = 1, embedder = "app:embed"')
