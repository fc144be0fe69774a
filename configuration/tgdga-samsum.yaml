# The first stage of tgdga-samsum. tgdga-samsum-plans.yaml continues from its model.
backbone: facebook/bart-large-cnn
# About one epoch needs no dropout, which is slow on a CPU.
backbone_options: {dropout: 0.0, attn_implementation: eager}
data:
  train: samsum/train.jsonl.gz
topics: {num_topics: 50, words_per_topic: 100}
augmentation: {aliases: 0.15, length_budgets: 0.25, short_turns: 0.015}
lora: {rank: 32, alpha: 64}
training:
  per_device_train_batch_size: 8
  max_steps: 2100
  learning_rate: 3.0e-4
  lr_scheduler_type: warmup_stable_decay
  lr_scheduler_kwargs: {num_decay_steps: 1300, decay_type: linear}
  warmup_steps: 60
  adam_beta2: 0.99
  weight_decay: 0.01
  logging_steps: 20
  save_steps: 100
  save_total_limit: 3
  seed: 0
generation:
  num_beams: 4
  length_penalty: 2.0
  early_stopping: true
  min_length: 4
  max_length: 128
  # The common value 3 would forbid the second mention of any name that is three tokens long.
  no_repeat_ngram_size: 8
