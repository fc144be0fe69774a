site_name: tgdga
theme:
  name: readthedocs
  highlightjs: false  # it would load a script from a CDN
hooks: [docs/mkdocs_hooks.py]
exclude_docs: |
  *.py
  __pycache__/
watch: [model_cards, modeling_tgdga]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            allow_inspection: false
            docstring_options:
              returns_multiple_items: false
              # Static analysis cannot see the generated `__init__` of a config or a `NamedTuple`.
              warn_missing_types: false
              warn_unknown_params: false
            docstring_section_style: list
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

nav:
  - Home: index.md
  - installation.md
  - glossary.md
  - Guides:
      - guides/python.md
      - guides/long_conversations.md
      - guides/minutes.md
      - guides/verification.md
      - guides/batch_inference.md
      - guides/serving.md
      - guides/evaluation.md
      - guides/finetuning.md
      - guides/publishing.md
  - Reference:
      - reference/cli.md
      - reference/api.md
      - reference/input_formats.md
      - reference/documents.md
      - reference/chat_exports.md
      - reference/datasets.md
      - Result format: reference/results.md
      - reference/recipes.md
      - reference/delta_format.md
  - Model cards:
      - model_cards/tgdga-minutes.md
      - model_cards/tgdga-samsum.md
      - model_cards/memsum-news.md
  - Design:
      - design/architecture.md
      - design/tgdga.md
      - design/minutes.md
      - design/memsum.md
      - design/decoding.md
      - design/faithfulness.md
  - Measurements:
      - results/quality.md
      - results/speed.md
      - results/ablations.md
      - results/paper_replication.md
      - results/data_preparation.md
