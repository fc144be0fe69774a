import subprocess
import sys

import pytest

import modeling_tgdga

CHECK_REGISTRATION = """
from transformers import AutoConfig, pipelines
assert type(AutoConfig.for_model("memsum")).__name__ == "MemSumConfig"
assert "summarization" in pipelines.get_supported_tasks()
"""


@pytest.mark.parametrize("name", modeling_tgdga.__all__)
def test_export_resolves_to_its_definition(name):
    assert getattr(modeling_tgdga, name).__name__ == name
    assert name in dir(modeling_tgdga)


def test_unknown_export_raises_attribute_error():
    with pytest.raises(AttributeError, match="no attribute 'summarize'"):
        _ = modeling_tgdga.summarize


@pytest.mark.subprocess
def test_import_is_lazy_and_independent_of_program_name(tmp_path):
    script_path = tmp_path / "tgdga"
    script_path.write_text(
        "import sys, modeling_tgdga, modeling_tgdga.readers.conversation\n"
        "assert not {'torch', 'transformers'} & sys.modules.keys()\n"
        f"{CHECK_REGISTRATION}\n"
        "print(modeling_tgdga.checkpoint.__name__, modeling_tgdga.decoding.NameGuard.__name__)\n"
    )
    result = subprocess.run([sys.executable, script_path], capture_output=True, text=True)
    assert result.stdout == "checkpoint NameGuard\n", result.stderr


@pytest.mark.subprocess
@pytest.mark.parametrize("module_name", ["models.memsum.modeling_memsum", "publishing.mixin"])
def test_dependency_of_registration_can_be_imported_first(module_name):
    script = f"import modeling_tgdga.{module_name}\n{CHECK_REGISTRATION}"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
