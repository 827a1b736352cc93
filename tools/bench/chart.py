"""The chart in docs/performance.md."""

from matplotlib.figure import Figure


def draw_chart(path, times):
    """`times` holds, for each video, each system's CPU ms a frame."""
    figure = Figure((8.5, 3), layout="constrained")
    panels = figure.subplots(1, len(times), sharex=True, sharey=True)
    for axes, (video, by_system) in zip(panels, times.items(), strict=True):
        colours = ["tab:blue" if "edgeface" in name else "darkgrey" for name in by_system]
        axes.bar_label(axes.barh(*zip(*by_system.items(), strict=True), color=colours), fmt=" %.3g")
        axes.set(title=video, xlabel="CPU ms a frame")
        axes.margins(x=0.15)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].invert_yaxis()
    figure.savefig(path, dpi=100)
