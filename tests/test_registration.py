import json

from transformers import pipeline, pipelines

from modeling_tgdga import SummarizationPipeline
from support import tiny_models

DIALOGUE = tiny_models.DIALOGUES[0]


def test_removed_task_is_restored(tgdga_directory):
    assert "summarization" not in pipelines.REMOVED_TASKS
    assert type(pipeline("summarization", model=tgdga_directory)) is SummarizationPipeline


def test_saved_pipeline_loads_without_remote_code(tgdga_directory, tmp_path):
    summarizer = pipeline("summarization", model=tgdga_directory)
    summarizer.save_pretrained(tmp_path)
    assert "custom_pipelines" not in json.loads((tmp_path / "config.json").read_text())
    reloaded_summarizer = pipeline("summarization", model=tmp_path)
    assert reloaded_summarizer(DIALOGUE, quantize=False) == summarizer(DIALOGUE, quantize=False)


def test_default_model_is_merged_only_without_model_argument(tgdga_directory, memsum_directory, monkeypatch):
    calls = []

    def get_checkpoint():
        calls.append("checkpoint")
        return tgdga_directory

    monkeypatch.setattr("modeling_tgdga.hub.bundled.checkpoint", get_checkpoint)
    assert pipeline("summarization", model=memsum_directory).model.name_or_path == memsum_directory
    assert calls == []
    assert pipeline("summarization").model.name_or_path == tgdga_directory
    assert calls == ["checkpoint"]
