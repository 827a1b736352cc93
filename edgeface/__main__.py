import sys

from edgeface.cli import program

sys.exit(program())
