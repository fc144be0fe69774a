import cmarkgfm
import pytest
from huggingface_hub import ModelCard, ModelCardData

from modeling_tgdga import TGDGAConfig
from modeling_tgdga.publishing.model_card import CardMetadata, get_hub_id, should_overwrite_readme, update_readme

SCORE = {"data": "held out.jsonl", "split": None, "rows": 2, "rouge1": 50.0, "rouge2": 25.0, "rougeL": 40.0}
CARD = CardMetadata(terms=["Attribution required."], license="apache-2.0", scores=[SCORE], weights="a1")


def render_readme(card, existing_readme="", **config_options):
    return update_readme(existing_readme, card, TGDGAConfig(**config_options), "org/name")


def test_get_hub_id_rejects_only_existing_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "facebook/local").mkdir(parents=True)
    assert get_hub_id("facebook/bart-large-cnn") == "facebook/bart-large-cnn"
    assert [get_hub_id(name) for name in ("facebook/local", "/missing/model", "../model", "")] == [None] * 4


def test_card_metadata_round_trips_unknown_keys():
    values = CARD.to_dict() | {"later_key": [1]}
    assert CardMetadata.from_dict(values).to_dict() == values


def test_card_metadata_of_first_release_marks_topics_until_refitted():
    card = CardMetadata.from_dict({"base_model": None, "datasets": [], "terms": [], "scores": [], "weights": "a1"})
    assert card.prepare_for_training("org/name", []).bind_to_weights("b2", None).has_unfiltered_topics
    assert not card.prepare_for_training("org/name", [], refits_topics=True).has_unfiltered_topics
    assert not CardMetadata.from_dict(None).has_unfiltered_topics


@pytest.mark.parametrize(
    "derived_card",
    [CARD.bind_to_weights("b2", "org/parent"), CARD.prepare_for_training("org/parent", [])],
    ids=["changed weights", "training run"],
)
def test_derived_card_inherits_terms_but_not_license_or_scores(derived_card):
    assert (derived_card.license, derived_card.scores, derived_card.base_model) == (None, [], "org/parent")
    assert derived_card.terms[0] == "Attribution required."
    assert "derived from weights under the license apache-2.0" in derived_card.terms[1]
    assert ModelCard(render_readme(derived_card)).data.license == "other"


def test_bind_to_weights_retains_license_of_unchanged_or_new_weights():
    assert CARD.bind_to_weights("a1", "org/other") == CARD
    assert CardMetadata(license="mit").bind_to_weights("a1", None).license == "mit"


def test_add_terms_and_scores_replaces_score_on_same_data():
    new_score = SCORE | {"rouge1": 60.0}
    card = CARD.add_terms_and_scores(CARD.terms, [new_score])
    assert (card.scores, card.terms, card.license) == ([new_score], CARD.terms, "apache-2.0")
    assert CARD.add_terms_and_scores(["Internal use only."], []).license is None


def test_update_readme_renders_metadata_and_scores():
    model_card = ModelCard(render_readme(CARD, languages=["en", "de"]))
    data = model_card.data
    assert (data.pipeline_tag, data.license, data.language) == ("summarization", "apache-2.0", ["en", "de"])
    assert [(result.metric_name, result.metric_value) for result in data.eval_results] == [
        ("ROUGE-1", 50),
        ("ROUGE-2", 25),
        ("ROUGE-L", 40),
    ]
    assert "|---|\n| held out.jsonl |  | 2 | 50.0 | 25.0 | 40.0 |\n\n## Data" in model_card.text
    assert 'summarizer("Ana: Can you send the deck?\\nBen: Yes, tonight.")' in model_card.text


def test_update_readme_claims_no_license_or_language_by_default():
    data = ModelCard(render_readme(CardMetadata(weights="a1"))).data
    assert (data.license, data.language, data.eval_results) == (None, None, None)


def test_update_readme_shows_terms_as_text():
    terms = "Data <script>alert(1)</script> [link](page) | *not* {{ 1 + 1 }}\n# for sale"
    page = cmarkgfm.github_flavored_markdown_to_html(render_readme(CardMetadata(terms=[terms], weights="a1")))
    assert "&lt;script&gt;alert(1)&lt;/script&gt; [link](page) | *not* {{ 1 + 1 }} # for sale" in page


@pytest.mark.parametrize(
    ("edit_readme", "expected"),
    [
        (lambda readme: readme, True),
        (lambda readme: "", True),
        (lambda readme: ModelCard.from_template(ModelCardData()).content, True),
        (lambda readme: readme.replace("weights a1", "weights b2") + "Notes.", True),
        (lambda readme: readme + "Notes.", False),
        (lambda readme: readme.replace("apache-2.0", "mit", 1), False),
        (lambda readme: "Notes.", False),
    ],
    ids=["unedited", "empty", "template", "other weights", "appended", "edited metadata", "user's"],
)
def test_should_overwrite_readme_protects_edits(edit_readme, expected):
    assert should_overwrite_readme(edit_readme(render_readme(CARD)), CARD) is expected


def test_update_readme_appends_missing_terms_to_card_without_checksum():
    existing_readme = "# Notes\n\nTerms A.\n\n<!-- tgdga card for the weights a1 -->\n"
    card = CardMetadata(terms=["Terms A.", "Terms B."], weights="a1")
    assert render_readme(card, existing_readme) == existing_readme + "\nTerms B.\n"
