"""The agent that agents.py measures."""


def solve(sample):
    create = sample.client.chat.completions.create
    first = create(model=sample.model, messages=sample.messages)
    said = {"role": "assistant", "content": first.choices[0].message.content}
    again = [*sample.messages, said, {"role": "user", "content": "Are you sure?"}]
    return create(model=sample.model, messages=again).choices[0].message.content
