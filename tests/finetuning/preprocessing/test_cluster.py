import pytest
import torch

from modeling_tgdga.data.columns import Row
from modeling_tgdga.errors import InputError
from modeling_tgdga.finetuning.examples import ClusterExample
from modeling_tgdga.finetuning.preprocessing.base import PreprocessingContext
from modeling_tgdga.finetuning.preprocessing.cluster import build_cluster_examples, build_generator_dataset
from modeling_tgdga.readers.cluster import parse_cluster
from support import tiny_models

CLUSTER = parse_cluster(tiny_models.CLUSTERS[2]["documents"])


@pytest.fixture
def context(backbones, tmp_path):
    model, tokenizer = tiny_models.build_memsum(backbones["bart"], teacher_forcing=1)
    return PreprocessingContext(model, tokenizer, True, tmp_path, 0)


def test_build_cluster_examples_reads_article_row():
    row = Row({"article": "It rained.", "highlights": "Rain."})
    assert build_cluster_examples(row) == [ClusterExample(parse_cluster("It rained."), "Rain.")]


def test_build_cluster_examples_prefers_specific_queries():
    row = Row({"dialogue": "Ana: hi", "summary": "All.", "specific_queries": [{"query": "Who?", "answer": "Ana."}]})
    assert [(example.cluster.query, example.summary) for example in build_cluster_examples(row)] == [("Who?", "Ana.")]


@pytest.mark.parametrize("queries", ["Who?", [{"query": "Who?"}]])
def test_build_cluster_examples_rejects_malformed_specific_queries(queries):
    with pytest.raises(InputError, match="specific_queries"):
        build_cluster_examples(Row({"dialogue": "Ana: hi", "specific_queries": queries}))


def test_generator_dataset_drops_examples_without_supported_target(context, caplog):
    examples = [
        ClusterExample(CLUSTER, "Commuters everywhere despair loudly."),
        ClusterExample(CLUSTER, "Eve will wait for toner."),
    ]
    (features,) = build_generator_dataset(examples, context, guard_targets=True)
    assert context.tokenizer.decode(features["labels"], skip_special_tokens=True) == "Eve will wait for toner."
    assert "Skipped 1 of 2 examples" in caplog.text
    with pytest.raises(InputError, match="guard_targets: false"):
        build_generator_dataset(examples[:1], context, guard_targets=True)


def test_selection_target_fits_decoder_when_reference_does_not(context):
    example = ClusterExample(CLUSTER, " ".join([tiny_models.SUMMARIES[2]] * 20), follow_reading=True)
    (features,) = build_generator_dataset([example], context, guard_targets=True)
    assert len(features["labels"]) <= context.model.config.max_target_length < features["length_budget"]


def test_training_step_selects_slots_of_selection_target(context):
    example = ClusterExample(CLUSTER, tiny_models.SUMMARIES[2], follow_reading=True)
    (features,) = build_generator_dataset([example], context, guard_targets=True)
    batch = {name: torch.tensor([value]) for name, value in features.items()}
    expected_ids = context.model.eval()(**batch).source_ids.tolist()
    model = context.model.train()
    assert model(**batch).source_ids.tolist() == expected_ids
    batch["labels"] = context.tokenizer(text_target=["Eve will wait."], return_tensors="pt")["input_ids"]
    assert model(**batch).source_ids.tolist() == expected_ids
    assert model(**{**batch, "length_budget": None}).source_ids.tolist() != expected_ids
