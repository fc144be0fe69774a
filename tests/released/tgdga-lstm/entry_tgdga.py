"""With `trust_remote_code=True`, Transformers runs this file. The model's code is in the package tgdga."""

try:
    from modeling_tgdga import TGDGAConfig, TGDGAForConditionalGeneration
except ModuleNotFoundError as error:
    if error.name != "modeling_tgdga":
        raise
    raise ImportError("This model needs the package tgdga. Run `pip install .` in a clone of its source.") from error
