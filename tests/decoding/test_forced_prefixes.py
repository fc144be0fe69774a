import pytest
from transformers import AutoModel, AutoTokenizer, LogitsProcessorList

import modeling_tgdga
from modeling_tgdga.decoding.forced_prefixes import ForcedPrefixes
from support import tiny_models


@pytest.mark.parametrize("num_beams", [1, 3])
def test_forced_prefixes_apply_to_their_own_rows(tgdga_directory, num_beams):
    model = AutoModel.from_pretrained(tgdga_directory)
    inputs = AutoTokenizer.from_pretrained(tgdga_directory)(
        tiny_models.DIALOGUES[:2], padding=True, return_tensors="pt"
    )
    options = {"num_beams": num_beams, "max_new_tokens": 6, "min_new_tokens": 5, **inputs}
    processors = LogitsProcessorList([ForcedPrefixes([[], [17, 23, 29]])])
    free_row, forced_row = modeling_tgdga.generate(model, logits_processor=processors, **options)
    assert forced_row[1:4].tolist() == [17, 23, 29]
    assert free_row.tolist() == modeling_tgdga.generate(model, **options)[0].tolist()
