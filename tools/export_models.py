"""Export fitted models as bundles that the daemon runs in onnxruntime."""

import argparse
import importlib
import logging
from pathlib import Path

import numpy as np

from edgeface.bundle import SHIPPED, write_model
from edgeface.config import Config
from edgeface.errors import EdgefaceError
from edgeface.gallery.folders import people_in
from edgeface.matchers.mlpg import ANGLES, RINGS
from edgeface.matchers.published import SYSTEMS
from edgeface.research.evaluation import Evaluation
from edgeface.research.fitting import fit
from edgeface.vision.landmarks import EYE_PX, FACE_PX

# The shape of each trained network's input, and which of its axes may vary.
TRAINED = {
    "detector": ((1, 1, 160, 320), (2, 3)),
    "landmarks": ((1, 1, FACE_PX, FACE_PX), ()),
    "humans": ((2, 1, FACE_PX, FACE_PX), ()),
    "pupils": ((2, 1, EYE_PX, EYE_PX), ()),
    "mlpg": ((1, RINGS, 4, ANGLES), ()),
}


def export_trained(name, work, out):
    import torch

    module = importlib.import_module(f"tools.train.{name}")
    if name == "mlpg":
        model = module.finished_network(work)
    else:
        model = module.network()
        model.load_state_dict(torch.load(work / f"{name}.pt", map_location="cpu")["model"])
    shape, free_axes = TRAINED[name]
    program = torch.onnx.export(
        model.eval(),
        (torch.randn(shape),),
        input_names=["input"],
        dynamic_shapes=[dict.fromkeys(free_axes, torch.export.Dim.AUTO)],
        opset_version=18,
        verbose=False,
    )
    graph = program.model_proto
    graph.ir_version = 9  # The newest that the oldest supported onnxruntime reads.
    # The exporter notes each node's source file, which is a path on this machine.
    parts = graph.graph
    for part in (
        parts,
        *parts.node,
        *parts.input,
        *parts.output,
        *parts.value_info,
        *parts.initializer,
    ):
        del part.metadata_props[:]
    write_model(out / name, name, graph.SerializeToString())


def export_fitted(name, folder, out):
    """Fit a published system on one sub-folder of photos a person."""
    evaluation = Evaluation(Config(), name)
    evaluation.read((who, path) for who, paths in people_in(folder).items() for path in paths)
    usable = [example for example in evaluation.examples if example.is_usable]
    features = np.array([example.vector for example in usable])
    fitted = fit(name, features, [example.person for example in usable])
    fitted.export(out)
    print(
        f"Fitted {name} on {len(usable)} of {len(evaluation.examples)} photos. On the board, run:"
    )
    print(f"  edgeface models install {name} --from {out}")
    return fitted


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    jobs = parser.add_subparsers(dest="job", required=True)
    trained = jobs.add_parser("trained", help="export checkpoints from tools/train")
    trained.add_argument("work", type=Path, help="the folder of checkpoints")
    trained.add_argument("names", nargs="+", choices=TRAINED)
    trained.add_argument("--out", type=Path, default=SHIPPED)
    for name in SYSTEMS:
        job = jobs.add_parser(name, help=f"fit {name} on a folder of people")
        job.add_argument("folder", type=Path, help="one sub-folder of photos for each person")
        job.add_argument("out", type=Path, help="the bundle's folder")
    args = parser.parse_args()
    if args.job in SYSTEMS:
        try:
            export_fitted(args.job, args.folder, args.out)
        except EdgefaceError as error:
            raise SystemExit(str(error)) from error
        return
    logging.disable(logging.WARNING)
    for name in args.names:
        export_trained(name, args.work, args.out)
        print(f"Wrote {args.out / name}")


if __name__ == "__main__":
    main()
