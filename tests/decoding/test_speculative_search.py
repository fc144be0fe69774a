import pytest
import torch

from modeling_tgdga.decoding import GenerationEngine, fast_path
from modeling_tgdga.decoding.cached_decoder import CachedDecoder

pytestmark = [
    pytest.mark.usefixtures("require_int8"),
    pytest.mark.parametrize("model_directory", ["t5"], indirect=True),
]


@pytest.mark.parametrize(
    "options",
    [
        {"length_budget": torch.tensor([4, 0, 9, 20])},
        {"no_repeat_ngram_size": 3, "repetition_penalty": 1.2, "min_length": 9, "sequence_bias": [[[1], 6.0]]},
    ],
    ids=",".join,
)
def test_speculative_search_matches_greedy_search_in_fewer_steps(model, inputs, options, monkeypatch):
    engine = GenerationEngine(model)
    step_sizes = []
    decode_tokens = CachedDecoder.decode_tokens
    monkeypatch.setattr(
        CachedDecoder, "decode_tokens", lambda *args: step_sizes.append(len(args[2])) or decode_tokens(*args)
    )

    def generate_beams(**arguments):
        step_sizes.clear()
        beam_lists = engine.generate_beams(quantize=True, num_beams=1, max_length=40, **inputs, **options, **arguments)
        return [beam for (beam,) in beam_lists], sum(step_sizes)

    with monkeypatch.context() as patch:
        patch.setattr(fast_path, "supports_drafts", lambda *_: False)
        expected_beams, greedy_step_count = generate_beams()
    # Each example is right for one input, and then has a wrong token.
    examples = tuple((*beam.token_ids[:7].tolist(), 99, *beam.token_ids[8:].tolist()) for beam in expected_beams)
    beams, step_count = generate_beams(draft_examples=examples * 4)
    assert step_count < 0.8 * greedy_step_count
    for beam, expected_beam in zip(beams, expected_beams, strict=True):
        assert torch.equal(beam.token_ids, expected_beam.token_ids)
        assert torch.equal(beam.log_probabilities, expected_beam.log_probabilities)
        assert beam.score == pytest.approx(expected_beam.score, rel=1e-4)


def test_speculative_search_is_independent_of_batch(model, inputs):
    engine = GenerationEngine(model)
    options = {"quantize": True, "num_beams": 1, "max_length": 20}
    for row, (beam,) in enumerate(engine.generate_beams(**inputs, **options)):
        ((expected_beam,),) = engine.generate_beams(**{name: inputs[name][row, None] for name in inputs}, **options)
        assert torch.equal(beam.log_probabilities, expected_beam.log_probabilities)
