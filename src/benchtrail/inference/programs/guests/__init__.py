"""Scripts for another interpreter, from Python 3.10 on. They import nothing of benchtrail."""

from pathlib import Path

WORKER = Path(__file__).with_name("worker.py")
KERNEL = Path(__file__).with_name("kernel.py")
