"""The papers' figures."""

import numpy as np
from matplotlib.figure import Figure


def curves(path, x_label, lines, published=None):
    """`lines` and `published` map a name to {x: per cent}. Published ones are dashed."""
    figure = Figure((6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for name, points in lines.items():
        [line] = axes.plot(list(points), list(points.values()), "o-", label=name, markersize=3)
        if claimed := (published or {}).get(name):
            axes.plot(
                list(claimed),
                list(claimed.values()),
                "--",
                color=line.get_color(),
                label=f"{name}, published",
            )
    axes.set(xlabel=x_label, ylabel="Rank-1 (%)")
    axes.grid(alpha=0.3)
    axes.legend(fontsize=8)
    figure.savefig(path, dpi=90)


def som_plots(path, trained, faces, labels):
    units, distances = trained.nearest(faces)
    side = round(len(trained.codes) ** 0.5)
    counts = np.bincount(units, minlength=side * side)
    used = np.where(counts, counts, np.nan)
    figure = Figure((8, 6.4), layout="constrained")
    (count_axes, distance_axes), (people_axes, progress_axes) = figure.subplots(2, 2)
    mean_distance = np.bincount(units, distances, side * side) / used
    for axes, values, title, colours in (
        (count_axes, used, "Faces in each unit", "viridis"),
        (distance_axes, mean_distance, "Mean distance to the unit", "magma"),
        (people_axes, trained.people + 1, "Person of each unit, and of its faces", "nipy_spectral"),
    ):
        figure.colorbar(axes.imshow(values.reshape(side, side), colours), ax=axes)
        axes.set(title=title, xticks=[], yticks=[], facecolor="lightgrey")
    scatter = np.random.default_rng(0).uniform(-0.25, 0.25, (2, len(units)))
    people_axes.scatter(
        units % side + scatter[0],
        units // side + scatter[1],
        14,
        labels,
        cmap="nipy_spectral",
        edgecolors="w",
        linewidths=0.5,
    )
    progress_axes.plot(trained.progress)
    progress_axes.set(title="Training progress", xlabel="Epoch", ylabel="Mean distance")
    figure.savefig(path, dpi=80)
