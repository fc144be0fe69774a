# Minutes from data whose terms allow commercial use. docs/results/data_preparation.md assembles the files.
# Sized for two CPU cores: the 400 steps read under half of the sampled examples.
task: minutes
backbone: google/flan-t5-large
backbone_options: {dropout_rate: 0.0, attn_implementation: eager}
# With rank 16, these sizes keep the delta under 20 MB.
model: {graph_size: 128, use_pointer: false, window_size: 2048}
data:
  train:
    - {file: minutes/written.jsonl, rows: 700}
    - {file: minutes/conversations.jsonl, rows: 600}
    - {file: minutes/real.jsonl, rows: 260}
augmentation: {canonical_labels: 0.9, questions: 0.12, claims: 0.05, swapped_owners: 0.02}
lora: {rank: 16, alpha: 32, frozen_encoder_layers: 12, quantize: true}
training:
  per_device_train_batch_size: 1
  gradient_accumulation_steps: 2
  train_sampling_strategy: random
  max_steps: 400
  learning_rate: 6.0e-4
  lr_scheduler_type: warmup_stable_decay
  lr_scheduler_kwargs: {num_decay_steps: 160, decay_type: linear}
  warmup_steps: 10
  adam_beta2: 0.98
  logging_steps: 10
  save_steps: 10
  save_total_limit: 2
  seed: 0
generation: {num_beams: 1}
