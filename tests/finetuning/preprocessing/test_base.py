import pytest
from transformers import AutoConfig

from modeling_tgdga.errors import InputError
from modeling_tgdga.finetuning.preprocessing.base import check_feature_lengths


@pytest.mark.parametrize(
    ("name", "limit_name", "description"),
    [("input_ids", "max_input_tokens", "input"), ("labels", "max_target_length", "summary")],
)
def test_check_feature_lengths_rejects_only_sequences_over_limit(model_directory, name, limit_name, description):
    config = AutoConfig.from_pretrained(model_directory)
    limit = getattr(config, limit_name)
    check_feature_lengths({name: range(limit)}, config, "row 3")
    with pytest.raises(InputError, match=f"The {description} of row 3 has {limit + 1:,} tokens"):
        check_feature_lengths({name: range(limit + 1)}, config, "row 3")
