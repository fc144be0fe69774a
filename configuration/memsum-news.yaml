architecture: memsum
backbone: facebook/bart-large-cnn
backbone_options: {dropout: 0.0, attn_implementation: eager}
model: {length_factor: 1.12}
# The memory uses only word counts, so it can train on text with corrupted casing and spacing.
memory:
  data:
    - file: multi-news-truncated/train.jsonl.gz
      natural_length: false
      augmentation: {queries: 0.05, shortened: 0.15, strays: 0.05}
    - file: multi-news/train.jsonl.gz
      rows: 2604
      augmentation: {queries: 0.15, shortened: 0.2, triples: 0.2, strays: 0.1}
    - file: neus/train.jsonl.gz
      augmentation: {triples: 0.35, strays: 0.1}
    - file: cnndm/train.jsonl.gz
      rows: 2000
      augmentation: {triples: 0.3}
    - {file: fewsum-amazon/train.jsonl.gz, rows: 252}
    - {file: qmsum/train.jsonl.gz}
  training:
    per_device_train_batch_size: 16
    num_train_epochs: 1
    learning_rate: 5.0e-3
    warmup_steps: 30
    adam_beta2: 0.99
    weight_decay: 0.01
    logging_steps: 200
    save_total_limit: 1
    seed: 0
# The generator trains only on uncorrupted text.
data:
  train:
    - file: multi-news/train.jsonl.gz
      rows: 380
      follow_reading: true
      augmentation: {queries: 0.1, shortened: 0.35, triples: 0.15, strays: 0.05}
    - file: neus/train.jsonl.gz
      rows: 640
      follow_reading: true
      augmentation: {triples: 0.35}
    - {file: fewsum-amazon/train.jsonl.gz}
    - {file: qmsum/train.jsonl.gz, rows: 320}
lora: {rank: 16, alpha: 32}
training:
  per_device_train_batch_size: 4
  num_train_epochs: 1
  learning_rate: 2.5e-4
  warmup_steps: 30
  adam_beta2: 0.99
  weight_decay: 0.01
  logging_steps: 20
  save_steps: 100
  save_total_limit: 2
  seed: 0
generation:
  num_beams: 2
  length_penalty: 1.0
  early_stopping: true
  min_length: 4
  # A smaller value makes the model misspell the second mention of a name or term.
  no_repeat_ngram_size: 14
