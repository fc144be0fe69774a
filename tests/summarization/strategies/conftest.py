import pytest

from modeling_tgdga import TGDGATokenizer
from support import tiny_models
from support.scripted_pipeline import build_scripted_pipeline


@pytest.fixture(scope="session")
def minutes_directory(backbones, tmp_path_factory):
    directory = tmp_path_factory.mktemp("minutes")
    model, _ = tiny_models.build_tgdga(backbones["t5"], task="minutes", window_size=4096)
    # T5 has no length limit, and BART's byte-level vocabulary decodes any scripted text.
    tokenizer = TGDGATokenizer.from_backbone(backbones["bart"], {"number_turns": True})
    model.generation_config.eos_token_id = tokenizer.eos_token_id
    model.save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return str(directory)


@pytest.fixture
def build_minutes_pipeline(minutes_directory):
    """A function from `generate_text(source)` to a minutes pipeline that generates that text."""
    return lambda generate_text: build_scripted_pipeline(minutes_directory, generate_text)


@pytest.fixture(scope="session")
def meeting():
    """Four parts on different subjects. The last one returns to the first two."""
    parts = {
        "The weather and holidays were lovely, sunny and warm.": [],
        "The greenhouse glazing panels leak along the gutter.": ["Ben: I will reseal the skylight by Friday."],
        "The irrigation pump pressure drops near the orchard.": ["Ana: Agreed, we lease a tractor."],
        "The payroll spreadsheet totals differ between quarters.": [
            "Ben: Cleo, please take the skylight from me.",
            "Cleo: Fine.",
            "Ana: No tractor after all.",
        ],
    }
    lines = []
    for filler, outcome_lines in parts.items():
        filler_lines = [f"{speaker}: {filler}" for speaker in ("Ana", "Ben") * 6]
        lines += filler_lines + outcome_lines + filler_lines
    return "\n".join(lines)
