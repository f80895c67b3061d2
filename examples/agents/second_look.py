"""An agent that describes the picture first, and then answers."""


def solve(sample, hint="Describe the picture in detail."):
    def ask(messages):
        said = sample.client.chat.completions.create(model=sample.model, messages=messages)
        return said.choices[0].message.content

    *before, question = sample.messages
    images = [part for part in question["content"] if part["type"] == "image_url"]
    look = {"role": "user", "content": [*images, {"type": "text", "text": hint}]}
    notes = ask([look])
    said = [{"role": "assistant", "content": notes}, {"role": "user", "content": sample.prompt}]
    return {"text": ask([*before, look, *said]), "reasoning": notes}
