"""An adapter. Its Python needs `transformers`, `torch`, `torchvision`, `num2words` and `pillow`."""

import torch
from transformers import AutoModelForImageTextToText, AutoProcessor


class Model:
    def __init__(self, checkpoint, revision="main", max_new_tokens=32):
        self.processor = AutoProcessor.from_pretrained(
            checkpoint, revision=revision, do_image_splitting=False
        )
        self.model = AutoModelForImageTextToText.from_pretrained(
            checkpoint, revision=revision, dtype=torch.float32
        )
        self.max_new_tokens = max_new_tokens

    def predict(self, image, question):
        shown = [{"type": "image", "image": image}] if image else []
        turn = {"role": "user", "content": [*shown, {"type": "text", "text": question}]}
        inputs = self.processor.apply_chat_template(
            [turn], add_generation_prompt=True, tokenize=True, return_dict=True, return_tensors="pt"
        )
        tokens = self.model.generate(**inputs, max_new_tokens=self.max_new_tokens, do_sample=False)
        new = tokens[0, inputs["input_ids"].shape[1] :]
        return self.processor.decode(new, skip_special_tokens=True)
