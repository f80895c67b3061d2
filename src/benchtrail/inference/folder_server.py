"""`transformers serve`, answering to any model name. It relies on the insides of transformers.

A request names the user's folder, whereas the server is started on our copy of it.
"""

from transformers.cli.serving.model_manager import ModelManager
from transformers.cli.transformers import main

if __name__ == "__main__":
    get_engine = ModelManager.get_engine
    ModelManager.get_engine = lambda self, model: get_engine(self, None)
    main()
