from modeling_tgdga.data.loading import DataSet
from modeling_tgdga.summarization import scoring
from support import tiny_models
from support.scripted_minutes import CHAT, build_minutes_pipeline


def test_score_model_scores_answer_to_row_query(tgdga_directory, tmp_path, monkeypatch):
    summarizer = build_minutes_pipeline(tgdga_directory)
    monkeypatch.setattr(scoring, "SummarizationPipeline", lambda *arguments, **options: summarizer)
    rows = [{"dialogue": CHAT, "query": "Who orders?", "summary": "Ana will order it."}]
    dataset = DataSet(tiny_models.write_rows(tmp_path / "rows.jsonl", rows))
    assert scoring.score_model(summarizer.model, summarizer.tokenizer, dataset)["rouge1"] == 100
