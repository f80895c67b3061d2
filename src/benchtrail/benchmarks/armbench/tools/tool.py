"""What a tool is. Its arguments come from a model, and are checked before it sees them."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from benchtrail.core.records import Record
from benchtrail.core.workspace import Workspace
from benchtrail.data.images.refs import Ref

GO_ON = "Think in <think> tags, then call a tool or give your verdict in <answer> tags."


class Refusal(Exception):
    """Becomes error text for the model."""


@dataclass
class Scene:
    """All that a tool can reach."""

    benchmark: str
    context: Record
    images: dict[str, Ref]
    new_image: str
    workspace: Workspace = field(default_factory=Workspace)


@dataclass
class Tool:
    name: str
    description: str
    parameters: dict[str, Record]  # JSON Schema for each; all are required
    run: Callable[..., Record]  # takes the scene, then the arguments by name

    def schema(self) -> Record:
        parameters = {
            "type": "object",
            "properties": self.parameters,
            "required": [*self.parameters],
        }
        function = {"name": self.name, "description": self.description, "parameters": parameters}
        return {"type": "function", "function": function}

    def call(self, scene: Scene, arguments: Any) -> Record:
        if not isinstance(arguments, dict):
            raise Refusal("the arguments must be a JSON object.")
        for name, schema in self.parameters.items():
            if name not in arguments:
                raise Refusal(f"the argument '{name}' is missing.")
            if schema["type"] == "string" and not isinstance(arguments[name], str):
                raise Refusal(f"'{name}' must be a string.")
        return self.run(scene, **{name: arguments[name] for name in self.parameters})


def parameter(json_type: str, description: str, items: Record | None = None) -> Record:
    return {"type": json_type, "description": description} | ({"items": items} if items else {})
