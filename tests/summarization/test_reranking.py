from modeling_tgdga.summarization.reranking import rank_summaries

CHAT = "Ana: I will bring the tent and the stove."
SUMMARIES = ["Ana will bring fine weather.", "Ana will bring the tent.", "Ana will bring the tent and stove."]


def test_rank_summaries_prefers_source_coverage():
    assert rank_summaries(SUMMARIES, [-0.5] * 3, CHAT) == [2, 1, 0]


def test_rank_summaries_prefers_likelihood():
    assert rank_summaries(SUMMARIES, [-0.2, -0.9, -0.9], CHAT)[0] == 0


def test_rank_summaries_prefers_agreement():
    assert rank_summaries(["No idea.", "It is late.", "It is so late."], [-0.5] * 3, CHAT)[-1] == 0


def test_rank_summaries_accepts_empty_summary():
    assert rank_summaries([""], [-1.0], CHAT) == [0]
