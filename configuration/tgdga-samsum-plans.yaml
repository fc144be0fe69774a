# The second stage of tgdga-samsum, which teaches the final assignee of a task. Run tgdga-samsum.yaml first.
backbone: runs/tgdga-samsum/model
backbone_options: {dropout: 0.0, attn_implementation: eager}
model: {consensus: true}
data:
  train: {file: samsum/train.jsonl.gz, rows: 7400}
topics: {num_topics: 50, words_per_topic: 100}
augmentation: {aliases: 0.15, length_budgets: 0.25, short_turns: 0.015, plans: 0.27}
lora: {rank: 16, alpha: 32}
training:
  per_device_train_batch_size: 4
  gradient_accumulation_steps: 3
  max_steps: 500
  learning_rate: 2.0e-4
  warmup_steps: 20
  adam_beta2: 0.99
  weight_decay: 0.01
  logging_steps: 20
  save_steps: 40
  save_total_limit: 3
  seed: 1
