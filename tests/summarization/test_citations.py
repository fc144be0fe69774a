from support import tiny_models
from support.scripted_pipeline import build_sequence_pipeline

DOCUMENTS = ["Trains run late.\r\n\r\nThe  “Harbour”\r\nline is closed.", "", "Buses replace the trains. Go early."]


def test_cite_turns_lists_sources_and_unsupported_terms(tgdga_directory):
    summary = "Finn will call the repair shop about the jammed printer. Gus wants 12 boxes of toner from Omar."
    first, second = build_sequence_pipeline(tgdga_directory, summary)(tiny_models.DIALOGUES[2])[0]["sentences"]
    assert first == {
        "text": "Finn will call the repair shop about the jammed printer.",
        "sources": [
            {"turn": 1, "speaker": "Eve", "text": "The printer is jammed again.", "time": None},
            {"turn": 2, "speaker": "Finn", "text": "I will call the repair shop.", "time": None},
        ],
        "unsupported": [],
    }
    assert [citation["turn"] for citation in second["sources"]] == [3]
    assert second["unsupported"] == ["12", "Omar"]


def test_cite_cluster_gives_offsets_into_raw_documents(memsum_directory):
    summary = 'The "Harbour" line is closed and buses replace it. Trains cost nothing.'
    cluster = {"documents": DOCUMENTS, "triples": [["Trains", "cost", "nothing"]]}
    first, second = build_sequence_pipeline(memsum_directory, summary)(cluster)[0]["sentences"]
    texts = {citation["document"]: citation["text"] for citation in first["sources"]}
    assert texts == {1: "The  “Harbour”\r\nline is closed.", 3: "Buses replace the trains."}
    for citation in first["sources"]:
        assert DOCUMENTS[citation["document"] - 1][citation["start"] : citation["end"]] == citation["text"]
    assert second["sources"] == [{"triple": "Trains cost nothing."}]
