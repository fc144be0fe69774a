"""Fine-tune TGDGA with the standard Trainer, on rows with `dialogue` and `summary`.

python training/finetune_tgdga.py MODEL train.jsonl validation.jsonl --output_dir out [--lora 16] [Trainer options]
"""

import evaluate
from datasets import load_dataset
from peft import LoraConfig, get_peft_model
from transformers import DataCollatorForSeq2Seq, HfArgumentParser, Seq2SeqTrainer, Seq2SeqTrainingArguments, set_seed

from modeling_tgdga import TGDGAForConditionalGeneration, TGDGATokenizer
from modeling_tgdga.evaluation import ROUGE

parser = HfArgumentParser(Seq2SeqTrainingArguments)
parser.add_argument("model", help="a TGDGA checkpoint, or any BART or T5")
parser.add_argument("train")
parser.add_argument("validation")
parser.add_argument("--lora", type=int, help="the LoRA rank; by default, all weights are trained")
parser.set_defaults(predict_with_generate=True)
training_arguments, arguments = parser.parse_args_into_dataclasses()
set_seed(training_arguments.seed)

data = load_dataset("json", data_files={"train": arguments.train, "validation": arguments.validation})
tokenizer = TGDGATokenizer.from_backbone(arguments.model)
if not tokenizer.topics:  # a TGDGA checkpoint keeps its topics
    tokenizer.fit_topics(data["train"]["dialogue"])
data = data.map(lambda rows: tokenizer(rows["dialogue"], text_target=rows["summary"]), batched=True)
model = TGDGAForConditionalGeneration.from_backbone(arguments.model)
if arguments.lora:
    lora_config = LoraConfig(r=arguments.lora, target_modules="all-linear", modules_to_save=model.own_layers)
    model = get_peft_model(model, lora_config)
rouge = evaluate.load(ROUGE, keep_in_memory=True)


def compute_metrics(output):
    predictions, references = (tokenizer.batch_decode(token_ids, skip_special_tokens=True) for token_ids in output)
    return rouge.compute(predictions=predictions, references=references)


collator = DataCollatorForSeq2Seq(tokenizer, model)
trainer = Seq2SeqTrainer(
    model, training_arguments, collator, *data.values(), processing_class=tokenizer, compute_metrics=compute_metrics
)
trainer.train(resume_from_checkpoint=training_arguments.resume_from_checkpoint)
trainer.save_metrics("eval", trainer.evaluate())
trainer.model = model.merge_and_unload() if arguments.lora else model
trainer.save_model()
