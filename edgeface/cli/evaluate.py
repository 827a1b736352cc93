"""`evaluate`."""

import statistics
from argparse import Namespace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from edgeface.cli import console
from edgeface.config import load_config
from edgeface.gallery.folders import people_in
from edgeface.research.evaluation import Evaluation
from edgeface.research.report import report_page, summary_rows, tallies

_MOST_SPLITS = 1000


def evaluate(args: Namespace) -> int:
    if args.train < 1 or not 1 <= args.splits <= _MOST_SPLITS or args.seed < 0:
        args.usage_error(
            f"--train starts at 1, --seed at 0, and --splits runs from 1 to {_MOST_SPLITS}"
        )
    config = load_config(args.config)
    matcher = (args.matcher or config.recognition.matcher).lower()
    evaluation = Evaluation(config, matcher)
    photos = [
        (name, path) for name, paths in people_in(Path(args.folder)).items() for path in paths
    ]
    evaluation.read(tqdm(photos, unit="photo", leave=False, disable=None))
    for line in evaluation.skipped:
        console.complain(line)
    results, examples = evaluation.run(args.train, args.splits, args.seed), evaluation.examples
    record: dict[str, Any] = {
        "matcher": matcher,
        "people": len({example.person for example in examples}),
        "photos": len(examples),
        "undetected": sum(example.vector is None for example in examples),
        "train": args.train,
        "splits": args.splits,
    }
    title = (
        "{matcher} on {photos} photos of {people} people ({undetected} with no face found): "
        "{train} enrolled each, {splits} splits."
    ).format(**record)
    if args.report:
        Path(args.report).write_text(report_page(title, results), encoding="utf-8")
    if not args.json:
        console.say(title)
        header, *rows = summary_rows(results)
        console.table(header, rows)
        console.say(f'"rank1": {results.rank1.share:.4f}')
        return 0
    for key, tally in tallies(results).items():
        record |= {key: tally.share, f"{key}_trials": tally.trials, f"{key}_bounds": tally.bounds()}
    console.say_json(record | {"rank1_deviation": statistics.pstdev(results.rank1_by_split)})
    return 0
