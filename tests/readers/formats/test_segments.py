from modeling_tgdga.readers.formats.segments import merge_segments
from modeling_tgdga.schema.conversation import Turn


def test_merge_segments_joins_only_open_sentences_of_one_speaker():
    segments = [Turn("Ana", "We could", "1", "2"), Turn("Ana", "leave", "2", "3"), Turn("Ben", "or stay.", "3", "4")]
    segments.append(Turn("Ben", "maybe", "4", "5"))
    assert merge_segments(segments) == [Turn("Ana", "We could leave", "1", "3"), *segments[2:]]
