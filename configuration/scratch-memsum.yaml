# The poster's MemSum: a memory, and a GRU decoder with hops and a sentinel.
architecture: memsum
backbone: recurrent
backbone_options: {vocab_size: 6000, hidden_size: 256, cell: gru, dropout: 0.0}
model: {hop_kind: plain, memory_hops: 3, decoder_hops: 3, pointer_size: 128, reading_ratio: 1.5}
memory:
  data: {file: multi-news-truncated/train.jsonl.gz, rows: 12000}
  training:
    per_device_train_batch_size: 16
    num_train_epochs: 1
    learning_rate: 5.0e-3
    warmup_steps: 30
    adam_beta2: 0.99
    logging_steps: 200
    save_total_limit: 1
    seed: 0
data:
  train: {file: multi-news-truncated/train.jsonl.gz, rows: 12000}
  validation: {file: multi-news-truncated/validation.jsonl.gz, rows: 100}
guard_targets: false
training:
  per_device_train_batch_size: 8
  num_train_epochs: 1
  learning_rate: 3.0e-3
  warmup_steps: 50
  adam_beta2: 0.99
  weight_decay: 0.01
  logging_steps: 50
  eval_strategy: steps
  eval_steps: 250
  save_steps: 250
  save_total_limit: 2
  seed: 0
generation:
  num_beams: 2
  length_penalty: 1.0
  no_repeat_ngram_size: 3
