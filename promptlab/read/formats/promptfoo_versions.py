"""The versions in a promptfoo file, each a provider with a prompt: their names and their pins."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from promptlab.read.formats.case_fields import canonical, digest
from promptlab.read.formats.promptfoo_grades import JUDGED, assertions
from promptlab.read.formats.tool_pins import joined, judge_with, sampling
from promptlab.read.json_values import Record, dig, has

NAMED_PROMPT = re.compile(r"(?s)(?P<name>[^{\n]{1,40})|(?P<file>\S+\.\w+): .*")
"""A prompt's label is the name that it was given, or its file's name and its text, or else just its text."""
_TEXT_FILE = re.compile(r"file://.*\.(txt|md|json|ya?ml)")


@dataclass(frozen=True)
class Setup:
    provider: str
    label: str
    template: str
    pins: Record

    @classmethod
    def of(cls, result: Record, prompt: Record | None, providers: Any) -> "Setup":
        """The setup of `result`, given its entry in the file's `prompts` and the config's `providers`."""
        provider = result.get("provider") or {}
        label = prompt_label(result)
        template = (prompt or {}).get("raw") or label
        # A prompt may have settings of its own, which win over the provider's.
        config = _config(provider, providers) | (result["prompt"].get("config") or dig(prompt, "config") or {})
        pins = {
            "pin_model": provider.get("id"),
            "pin_prompt": template or None,
            "pin_sampling": sampling(config, without=["tools"]),
            "pin_tools": canonical(config["tools"]) if config.get("tools") else None,
        }
        return cls(str(provider.get("label") or provider.get("id") or ""), label, template, pins)


def prompt_label(result: Record) -> str:
    return str(result["prompt"].get("label") or result["prompt"].get("display") or "")


def _config(provider: Record, providers: Any) -> Record:
    """The provider's settings, if exactly one entry of the config's list can be it."""
    if not isinstance(providers, list):
        return {}
    entries = [entry for entry in providers if has(entry, "id") and _identity(entry) == _identity(provider)]
    return (entries[0].get("config") or {}) if len(entries) == 1 else {}


def _identity(provider: Record) -> tuple[object, object]:
    return provider.get("id"), provider.get("label") or ""


def version_names(setups: Sequence[Setup]) -> list[str | None]:
    """Name each version by what sets it apart. A lone version goes by its file's name."""
    if len(setups) == 1:
        return [None]
    providers = {setup.provider for setup in setups}
    prompts = list(dict.fromkeys((setup.label, setup.template) for setup in setups))
    names = []
    for setup in setups:
        named = NAMED_PROMPT.fullmatch(setup.label)
        position = prompts.index((setup.label, setup.template)) + 1
        prompt = (named["file"] or named["name"]) if named else f"prompt {position}"
        if len(prompts) == 1:
            names.append(setup.provider)
        elif len(providers) == 1:
            names.append(prompt)
        else:
            names.append(f"{setup.provider} / {prompt}")
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name} #{index}" for index, name in enumerate(names, 1)]


def judge_pin(results: Sequence[Record], default_test: object) -> str | None:
    """The providers that graded `results`, and a hash of the rubrics that the config gives them all.

    A test's own rubric is part of that test, so adding a test does not change the judge.
    """
    judges = []
    for result in results:
        test = result.get("testCase") or {}
        for assertion in _judged(test):
            judges.append(_judge(assertion.get("provider") or dig(test, "options", "provider")))
    if judges and isinstance(default_test, dict):
        rubrics = [assertion.get(key) for assertion in _judged(default_test) for key in ("value", "rubricPrompt")]
        rubrics.append(dig(default_test, "options", "rubricPrompt"))
        judges += [f"rubric {digest(_as_sent(rubric, results))}" for rubric in rubrics if rubric]
    return joined(judges)


def _as_sent(rubric: object, results: Iterable[Record]) -> object:
    """The text of a rubric that the config has in a file, where the results record it. A script's differs by case."""
    if not isinstance(rubric, str) or not _TEXT_FILE.fullmatch(rubric):
        return rubric
    components = (each for result in results for each in dig(result, "gradingResult", "componentResults") or ())
    own = (each for each in components if dig(each, "assertion", "value") == rubric)
    return next(filter(None, (dig(each, "metadata", "renderedAssertionValue") for each in own)), rubric)


def _judged(test: Record) -> list[Record]:
    return [assertion for assertion in assertions(test) if re.search(JUDGED, assertion.get("type", ""))]


def _judge(provider: Any) -> str:
    provider = dig(provider, "text") or provider or "promptfoo's default"
    if isinstance(provider, str):
        return provider
    return judge_with(provider.get("id") or provider.get("modelName") or "custom", provider.get("config"))
