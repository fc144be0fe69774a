"""Synthetic dialogues in which a task is promised, refused or reassigned, with summaries that name its final assignee.

Chat corpora contain few of these, so a model trained on them alone reports a cancelled plan as current. The templates
that `plans.yaml` generates vary the task, and the fixed templates in `scenes.txt` vary the wording.
"""

import itertools
import random
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ruamel.yaml import YAML

from ...errors import InputError
from ...schema.conversation import Conversation, Turn, get_speakers
from ..examples import DialogueExample

_TASK_PATTERN = re.compile(
    r"(?:'ll| will|going to|(?:has|have|needs?) to|(?:[Cc]an|[Cc]ould) you) "
    r"((?!(?:be|have|go|come|meet|see|need|like|love|not|also|just)\b)[a-z]+)"
    r"( up| out| off)? ((?:the|some|an?) (?:[a-z]+ )??[a-z]{3,})(?=[.,]| (?:for|to|at|on|in|and|with|from|tomorrow)\b)"
)
_EXPANSION_PATTERN = re.compile(r"<(?P<rule>[\w ]+)>|\[(?P<alternatives>[^][]*)\]")
_SHORT_SYLLABLE_PATTERN = re.compile(r"[^aeiou]*[aeiou][^aeiouwxy]")
_ROLES = "ABCM"
_TASKS_PER_SCENE = 2
_PRONOUNS = [{"he": "he", "him": "him", "his": "his"}, {"he": "she", "him": "her", "his": "her"}]
_LOWERCASE_PROBABILITY = 0.3
_PREFIX_PROBABILITY = 0.2
_FIXED_SCENE_PROBABILITY = 0.7
_MAX_PREFIX_TURN_COUNT = 6


class _Task(NamedTuple):
    """A verb phrase such as "pick up the forms". A particle includes its leading space."""

    verb: str
    particle: str
    noun_phrase: str

    def __str__(self) -> str:
        return f"{self.verb}{self.particle} {self.noun_phrase}"


def generate_plan_examples(
    examples: Sequence[DialogueExample], example_count: int, rng: random.Random
) -> Iterator[DialogueExample]:
    """Generate synthetic examples.

    Args:
        examples: the source of names and tasks. Some synthetic dialogues continue a short one of these.
        example_count: the number of examples to generate.
        rng: the random number generator.

    Raises:
        InputError: if `examples` contain too few first names or tasks.
    """
    if not example_count:
        return
    names = _collect_first_names(examples)
    tasks = _collect_tasks(examples)
    if len(names) < len(_ROLES) or len(tasks) < _TASKS_PER_SCENE:
        raise InputError(
            f"`augmentation.plans` requires {len(_ROLES)} speakers with first names and {_TASKS_PER_SCENE} tasks such "
            f"as 'Ann will call the bank.', but the training data has {len(names)} and {len(tasks)}."
        )
    grammar = YAML(typ="safe").load(Path(__file__).with_name("plans.yaml"))
    prefix_candidates = list(filter(_is_short_two_party_dialogue, examples))
    fixed_scenes = load_fixed_scenes()
    scene_cycle = itertools.cycle(rng.sample(fixed_scenes, len(fixed_scenes)))
    for _ in range(example_count):
        prefix = DialogueExample(Conversation([]), "")
        if prefix_candidates and rng.random() < _PREFIX_PROBABILITY:
            prefix = rng.choice(prefix_candidates)
        prefix_speakers = get_speakers(prefix.conversation)
        speakers = [*rng.sample(prefix_speakers, len(prefix_speakers)), *rng.sample(names, len(_ROLES))]
        names_by_role = dict(zip(_ROLES, dict.fromkeys(speakers), strict=False))
        scene = next(scene_cycle) if rng.random() < _FIXED_SCENE_PROBABILITY else "<scene>"
        variables = _sample_variables(grammar, rng.sample(tasks, _TASKS_PER_SCENE), rng)
        turns, summary = _render_scene(_expand_rules(scene, grammar, rng), names_by_role, variables, rng)
        if prefix.summary:
            summary = f"{prefix.summary.rstrip('. ')}. {summary}"
        yield DialogueExample(Conversation([*prefix.conversation, *turns]), summary)


def load_fixed_scenes() -> list[str]:
    """Return the templates of `scenes.txt`."""
    lines = Path(__file__).with_name("scenes.txt").read_text("utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


def _collect_first_names(examples: Sequence[DialogueExample]) -> list[str]:
    return sorted({name for example in examples for name in get_speakers(example.conversation) if _is_first_name(name)})


def _collect_tasks(examples: Sequence[DialogueExample]) -> list[_Task]:
    texts = (text for example in examples for text in (example.summary, *(turn.text for turn in example.conversation)))
    return sorted({_Task(*groups) for text in texts for groups in _TASK_PATTERN.findall(text)})


def _sample_variables(grammar: Mapping[str, list[str]], tasks: Sequence[_Task], rng: random.Random) -> dict[str, str]:
    """Return the value of every template variable except the roles."""
    task, other_task = tasks
    excuse, reason = rng.choice(grammar["excuse"]).split("; ")
    object_pronoun = "them" if re.search("[^s]s$", task.noun_phrase) else "it"
    return {
        "excuse": excuse,
        "reason": reason,
        "when": rng.choice(grammar["when"]),
        "later": rng.choice(grammar["later"]),
        "task": str(task),
        "other": str(other_task),
        "doing": str(task._replace(verb=_build_gerund(task.verb))),
        "it": f"{task.verb} {object_pronoun}{task.particle}",
        **rng.choice(_PRONOUNS),
    }


def _expand_rules(scene: str, grammar: Mapping[str, list[str]], rng: random.Random) -> str:
    """Replace every `<rule>` and `[a|b]` with a random alternative, recursively."""

    def choose_alternative(match: re.Match[str]) -> str:
        return rng.choice(grammar[match["rule"]] if match["rule"] else match["alternatives"].split("|"))

    while _EXPANSION_PATTERN.search(scene):
        scene = _EXPANSION_PATTERN.sub(choose_alternative, scene)
    return scene


def _render_scene(
    scene: str, names_by_role: dict[str, str], variables: dict[str, str], rng: random.Random
) -> tuple[list[Turn], str]:
    """Return the turns and the summary of an expanded template."""
    script, summary = scene.split(" = ")
    # Lowercasing a turn also lowercases its role variables.
    variables = variables | names_by_role | {role.lower(): name for role, name in names_by_role.items()}
    is_lowercase = rng.random() < _LOWERCASE_PROBABILITY
    turns = []
    for line in script.split("/"):
        role, _, text = line.strip().partition(":")
        text = " ".join((text.lower().rstrip(".") if is_lowercase else text).split())
        if text:
            turns.append(Turn(names_by_role[role], text.format_map(variables)))
    return turns, summary.strip().format_map(variables)


def _build_gerund(verb: str) -> str:
    stem = verb + verb[-1] if _SHORT_SYLLABLE_PATTERN.fullmatch(verb) else re.sub("(?<!e)e$", "", verb)
    return stem + "ing"


def _is_first_name(label: str) -> bool:
    return label.isalpha() and label.istitle()


def _is_short_two_party_dialogue(example: DialogueExample) -> bool:
    speakers = get_speakers(example.conversation)
    is_short = len(example.conversation) <= _MAX_PREFIX_TURN_COUNT
    return is_short and len(speakers) == 2 and all(map(_is_first_name, speakers))
