# The pointer-generator with coverage, with the training budget of scratch-tgdga.yaml.
architecture: pointer_generator
backbone: recurrent
backbone_options: {vocab_size: 6000, hidden_size: 256, cell: lstm, dropout: 0.2}
model: {pointer_size: 64}
data:
  train: samsum/train.jsonl.gz
  validation: samsum/validation.jsonl.gz
guard_targets: false
training:
  per_device_train_batch_size: 16
  per_device_eval_batch_size: 32
  num_train_epochs: 10
  learning_rate: 2.0e-3
  warmup_steps: 100
  adam_beta2: 0.99
  weight_decay: 0.1
  logging_steps: 100
  save_steps: 920
  save_total_limit: 2
  seed: 0
generation:
  num_beams: 5
  length_penalty: 1.5
  min_length: 8
  max_length: 90
  no_repeat_ngram_size: 3
