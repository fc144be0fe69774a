import pytest
import torch
from transformers import AutoModel, AutoTokenizer, pipeline

from modeling_tgdga import generate
from modeling_tgdga.decoding import NameGuard, Spelling
from modeling_tgdga.faithfulness.lexical import LexicalSupportChecker
from support import tiny_models

SOURCE = "mike paid 25,000 euros, 3 times. Żaneta met Will in PARIS at 10:30."


@pytest.fixture(scope="module")
def tokenizer(tgdga_directory):
    return AutoTokenizer.from_pretrained(tgdga_directory)


@pytest.mark.parametrize(
    ("text", "is_allowed"),
    [
        ("Mike met Żaneta in Paris. The bill was 25,000, paid at 10:30.", True),
        ("Mike met Par in town.", False),
        ("Mike met Parisa.", False),
        ("Mike met Żanet.", False),
        ("Mike met Łukasz.", False),
        ("Mike paid 25.", False),
        ("Mike paid 25,00 euros.", False),
        ("Mike paid two euros.", False),
        ("Mike met Pari", False),
    ],
)
def test_name_guard_allows_only_supported_text(tokenizer, text, is_allowed):
    spelling = Spelling(tokenizer)
    spelling.common_words = {"the", "times", "will"}
    guard = NameGuard(spelling, [SOURCE], candidates=len(tokenizer))
    token_ids = tokenizer(text_target=text)["input_ids"]
    scores = [
        guard(torch.tensor([token_ids[:position]]), torch.zeros(1, len(tokenizer)))[0, token_ids[position]]
        for position in range(1, len(token_ids))
    ]
    assert all(score == 0 for score in scores) == is_allowed


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_name_guard_searches_beyond_rejected_candidates(tokenizer, device):
    digit_id, letter_id = tokenizer.convert_tokens_to_ids(["7", "a"])
    scores = torch.full((2, len(tokenizer)), -torch.inf, device=device)
    scores[:, digit_id] = 0
    scores[0, letter_id] = -5
    guard = NameGuard(Spelling(tokenizer), [SOURCE], candidates=1)
    guarded_scores = guard(torch.zeros(2, 1, dtype=torch.long, device=device), scores)
    assert guarded_scores.argmax(1).tolist() == [letter_id, digit_id]  # the second beam has no alternative


@pytest.mark.parametrize("search_options", [{}, {"num_beams": 1}, {"num_beams": 1, "do_sample": True}], ids=str)
@pytest.mark.slow
@pytest.mark.parametrize("model_directory", ["tgdga", "memsum"], indirect=True)
def test_name_guard_blocks_unsupported_terms_in_pipeline(model_directory, search_options):
    summarizer = pipeline("summarization", model=model_directory, **search_options)
    spelling = Spelling(summarizer.tokenizer)
    partial_character_ids = [token_id for token_id, text in enumerate(spelling.token_texts) if not text.isascii()]
    sequence_bias = [[[token_id], 30.0] for token_id in summarizer.tokenizer.convert_tokens_to_ids(["Z", "7"])]
    sources = [f"Ana: the train leaves at {hour}. " + "we have no tickets, " * 8 for hour in range(4)]

    def find_unsupported_terms(**options):
        torch.manual_seed(0)
        results = summarizer(sources, sequence_bias=sequence_bias, suppress_tokens=partial_character_ids, **options)
        # The length limit may truncate the last word.
        texts = [result["summary_text"].rpartition(" ")[0] or result["summary_text"][:1] for result in results]
        return [
            term
            for source, text in zip(sources, texts, strict=True)
            for term in LexicalSupportChecker(source, spelling.common_words).find_unsupported_terms(text)
        ]

    assert find_unsupported_terms(name_guard=False)
    assert find_unsupported_terms() == []


def test_name_guard_follows_rows_after_inputs_finish(tgdga_directory, tokenizer):
    model = AutoModel.from_pretrained(tgdga_directory)
    options = {
        **tokenizer(tiny_models.DIALOGUES, padding=True, return_tensors="pt"),
        "max_length": 40,
        "early_stopping": True,
        "sequence_bias": [[[tokenizer.eos_token_id], 2.0]],
        "logits_processor": [NameGuard(Spelling(tokenizer), tiny_models.DIALOGUES)],
    }
    output_ids = generate(model, **options)
    assert len(set((output_ids != tokenizer.pad_token_id).sum(1).tolist())) > 1
    assert output_ids.tolist() == model.generate(**options).tolist()
