"""Minutes and answers from a model whose `config.task` is `"minutes"`. See docs/design/minutes.md."""
