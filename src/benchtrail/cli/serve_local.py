"""benchtrail serve-local"""

from argparse import Namespace

from benchtrail.inference.local_model import serve


def main(given: Namespace) -> int:
    serve(given.model, given.revision, given.port)
