import pytest
from transformers import pipeline

from modeling_tgdga.errors import InputError
from modeling_tgdga.readers.conversation import parse_conversation

ROW = {
    "dialogue": "Ana: Can you send the deck?\nBen: Yes, tonight.",
    "minutes": {
        "topic": "Deck",
        "summary": [{"text": "Ana needs the deck.", "turns": [0]}],
        "action_items": [{"owner": "Ben", "task": "Send it", "due": "tonight", "turns": [1]}],
    },
    "questions": [{"query": "Where?", "answer": None}],
}


@pytest.mark.slow
def test_trained_model_reproduces_minutes_and_answer(tgdga_run):
    tgdga_run.write_rows([ROW])
    training = {"max_steps": 250, "save_steps": 250, "logging_steps": 250, "learning_rate": 0.005}
    model_directory = tgdga_run.run_training(training, task="minutes")
    summarizer = pipeline("summarization", model=str(model_directory), device="cpu", quantize=False, num_beams=1)
    result, answer = summarizer([ROW["dialogue"], parse_conversation(ROW["dialogue"]).attach_query("Where?")])
    (item,) = result["action_items"]
    assert (item["owner"], item["task"], item["due"], item["sources"][0]["turn"]) == ("Ben", "Send it", "tonight", 2)
    assert (result["topic"], result["summary_text"]) == ("Deck", "Ana needs the deck. Ben will send it tonight.")
    assert answer["answered"] is False

    tgdga_run.directory = tgdga_run.data_directory / "second_run"
    with pytest.raises(InputError, match="task: minutes"):
        tgdga_run.run_training(backbone=str(model_directory))
