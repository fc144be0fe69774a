"""The model card: its metadata, which is stored in `config.card`, and the README that is rendered from it."""

import hashlib
import html
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self, TypedDict

from huggingface_hub import EvalResult, ModelCard, ModelCardData
from transformers import PreTrainedConfig

from ..utils.hub_ids import is_hub_id

CARD_METRICS = ("rouge1", "rouge2", "rougeL")

_TEMPLATE_PATH = Path(__file__).with_name("model_card.md.jinja")
# Cards of release 0.1.0 have no checksum.
_SIGNATURE_PATTERN = re.compile(
    r"<!-- tgdga card for the weights (?P<weights>\w+)(?:, checksum (?P<checksum>\w+))? -->"
)
_MIN_PLACEHOLDER_COUNT = 31  # of "[More Information Needed]" in the unfilled template of Transformers


class Score(TypedDict):
    """Mean ROUGE F1, from 0 to 100, on `rows` rows of one data set."""

    data: str
    split: str | None
    rows: int
    rouge1: float
    rouge2: float
    rougeL: float


@dataclass(frozen=True)
class CardMetadata:
    """The content of `config.card`.

    Args:
        base_model: the Hub id of the model that this one was trained from.
        datasets: the Hub ids of the training data.
        terms: one paragraph for each data set or ancestor with terms of use. Derived models inherit them.
        license: the Hub license id of exactly these weights, such as `apache-2.0`.
        scores: the scores of exactly these weights.
        has_unfiltered_topics: whether the model is, or derives its topic table from, one that release 0.1.0 saved.
            That release fitted topics with no minimum conversation count, so they may hold words of a single row.
        weights: the fingerprint of the weights that `license` and `scores` describe.
        unknown_fields: keys that this release does not define. They are saved unchanged.
    """

    base_model: str | None = None
    datasets: list[str] = field(default_factory=list)
    terms: list[str] = field(default_factory=list)
    license: str | None = None
    scores: list[Score] = field(default_factory=list)
    has_unfiltered_topics: bool = False
    weights: str = ""
    unknown_fields: dict[str, object] = field(default_factory=dict)

    @classmethod
    def from_dict(cls, values: Mapping[str, Any] | None) -> Self:
        """Parse a saved card.

        Args:
            values: the `card` of a config or a delta manifest, or `None` if it has none.

        Returns:
            The metadata.
        """
        if not values:
            return cls()
        unknown_fields = {"has_unfiltered_topics": True, **values}  # only release 0.1.0 omits that key
        names = {card_field.name for card_field in fields(cls)} - {"unknown_fields"}
        known_fields = {name: unknown_fields.pop(name) for name in names & unknown_fields.keys()}
        return cls(**known_fields, unknown_fields=unknown_fields)

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON form that `from_dict` parses."""
        values = asdict(self)
        unknown_fields = values.pop("unknown_fields")
        return values | unknown_fields

    @property
    def license_paragraphs(self) -> list[str]:
        """The license statement, if any, followed by the terms."""
        statement = [f"These weights are released under the license {self.license}."] if self.license else []
        return statement + self.terms

    def drop_scores_and_license(self) -> Self:
        """Return the card of other weights that are derived from these."""
        return replace(self._move_license_to_terms(), scores=[])

    def bind_to_weights(self, fingerprint: str, source_hub_id: str | None) -> Self:
        """Return the card of the weights that are being saved.

        Args:
            fingerprint: the fingerprint of those weights.
            source_hub_id: the Hub id that the model was loaded from, if any.

        Returns:
            This card if the weights are unchanged. Otherwise a card with the same terms, without scores and license,
            and with `source_hub_id` as the base model. A card that was never bound to weights retains its license.
        """
        if fingerprint == self.weights:
            return self
        card = self.drop_scores_and_license() if self.weights else replace(self, scores=[])
        return replace(card, base_model=source_hub_id or self.base_model, weights=fingerprint)

    def prepare_for_training(self, starting_model: str, datasets: Iterable[str], refits_topics: bool = False) -> Self:
        """Return the card of a model that is about to be trained from these weights.

        Args:
            starting_model: the reference to these weights. It is recorded only if it is a Hub id.
            datasets: the Hub ids of the training data.
            refits_topics: whether the run replaces the topic table.

        Returns:
            A card with the same terms, and without scores and license.
        """
        return replace(
            self.drop_scores_and_license(),
            base_model=get_hub_id(starting_model) or self.base_model,
            datasets=list(dict.fromkeys([*self.datasets, *datasets])),
            has_unfiltered_topics=self.has_unfiltered_topics and not refits_topics,
        )

    def add_terms_and_scores(self, terms: Sequence[str], scores: Sequence[Score]) -> Self:
        """Return a card with additional terms and scores.

        Args:
            terms: paragraphs to append. A new one may restrict the weights, so it turns `license` into a term.
            scores: scores to append. Each replaces any score on the same data and split.

        Returns:
            The extended card.
        """
        card = self if set(terms) <= set(self.terms) else self._move_license_to_terms()
        score_by_data = {(score["data"], score["split"]): score for score in (*card.scores, *scores)}
        return replace(card, terms=list(dict.fromkeys([*card.terms, *terms])), scores=list(score_by_data.values()))

    def _move_license_to_terms(self) -> Self:
        """Remove the license id, and record that its conditions still bind."""
        if self.license is None:
            return self
        term = f"It is derived from weights under the license {self.license}, whose conditions also apply."
        return replace(self, license=None, terms=list(dict.fromkeys([*self.terms, term])))


def get_hub_id(name: str) -> str | None:
    """Return `name` if it is a Hub id, else `None`, so that local paths are not saved.

    Args:
        name: the reference from which a model was just loaded. As in Transformers, an existing path takes precedence.

    Returns:
        The Hub id, or `None`.
    """
    return name if is_hub_id(name) and not Path(name).exists() else None


def should_overwrite_readme(readme: str, card: CardMetadata) -> bool:
    """Decide whether an existing README may be replaced.

    Args:
        readme: its text, which is empty if there is no file.
        card: the metadata of the weights that are being saved.

    Returns:
        Whether it is empty, the unfilled template of Transformers, an unedited generated card, or a generated card of
        other weights.
    """
    signature = _SIGNATURE_PATTERN.search(readme)
    if signature is None:
        return not readme.strip() or readme.count("[More Information") >= _MIN_PLACEHOLDER_COUNT
    return signature["weights"] != card.weights or signature["checksum"] == _hash_readme(readme)


def update_readme(readme: str, card: CardMetadata, config: PreTrainedConfig, name: str) -> str:
    """Return the README to save in place of an existing one.

    Args:
        readme: the existing text, which is empty if there is no file.
        card: the metadata of the weights that are being saved.
        config: the model's config, for its `model_type` and `languages`.
        name: the Hub id or directory name that the usage example loads.

    Returns:
        A new card if `should_overwrite_readme`. Otherwise `readme`: an edited card gains the terms that it lacks, and
        any other text is unchanged.
    """
    if should_overwrite_readme(readme, card):
        content = _render_card(card, config, _slugify_name(name)).rstrip()
        return f"{content}\n\n<!-- tgdga card for the weights {card.weights}, checksum {_hash_readme(content)} -->\n"
    if _SIGNATURE_PATTERN.search(readme) is None:
        return readme
    paragraphs = map(_escape_markdown, card.license_paragraphs)
    return readme + "".join(f"\n{paragraph}\n" for paragraph in paragraphs if paragraph not in readme)


def _render_card(card: CardMetadata, config: PreTrainedConfig, name: str) -> str:
    title = name.rpartition("/")[2]
    eval_results = [
        EvalResult(
            task_type="summarization",
            dataset_type=_slugify_name(score["data"]).lower(),
            dataset_name=score["data"],
            dataset_split=score["split"],
            metric_type="rouge",
            metric_name=f"ROUGE-{metric[-1]}",
            metric_value=dict(score)[metric],
        )
        for score in card.scores
        for metric in CARD_METRICS
    ]
    has_custom_license = card.license is None and bool(card.terms)
    card_data = ModelCardData(
        library_name="transformers",
        pipeline_tag="summarization",
        language=config.languages or None,
        tags=[config.model_type],
        license="other" if has_custom_license else card.license,
        license_name="data-terms" if has_custom_license else None,
        license_link="LICENSE" if has_custom_license else None,
        base_model=card.base_model,
        datasets=card.datasets or None,
        model_name=title if eval_results else None,
        eval_results=eval_results or None,
    )
    return ModelCard.from_template(
        card_data,
        str(_TEMPLATE_PATH),
        card=card,
        model_type=config.model_type,
        name=name,
        title=title,
        escape=_escape_markdown,
    ).content


def _hash_readme(readme: str) -> str:
    """Return a short hash of everything but the signature."""
    return hashlib.sha256(_SIGNATURE_PATTERN.sub("", readme).strip().encode()).hexdigest()[:16]


def _slugify_name(name: str) -> str:
    return re.sub(r"[^\w./-]+", "-", name)


def _escape_markdown(value: object) -> str:
    """Return Markdown that displays `value` literally, on one line."""
    text = html.escape(" ".join(str(value).split()), quote=False)
    return re.sub(r"[\\`*_\[\]|#~$]", r"\\\g<0>", text)
