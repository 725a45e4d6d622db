"""Figures with a slider, which work in a notebook and on a static page.

Make a slider the last line of a cell, without a semicolon. Every position is computed
beforehand, so moving it needs no running Python. Needs the ``plots`` extra.
"""

import html
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from vrsel import _captions, estimates
from vrsel.criterion import Penalty
from vrsel.fold_errors import FoldErrors
from vrsel.plots._style import INK, colours
from vrsel.studies import Study
from vrsel.studies._study import round_counts

try:
    import plotly.graph_objects as go
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(f"{error}. {_captions.INSTALL_HINT}", name=error.name) from error

type Step = tuple[Mapping[str, object], Mapping[str, object]]  # updates of the traces and layout


@dataclass(frozen=True, repr=False)
class Slider:
    """A plotly figure that displays itself in a notebook and in the book.

    Parameters
    ----------
    figure : plotly.graph_objects.Figure
        Outside a notebook, use ``figure.show()`` or ``figure.write_html(path)``.
    description : str
        The alternative text, for a screen reader.
    """

    figure: go.Figure
    description: str

    def __repr__(self) -> str:
        return f"Slider: {self.description}"

    def _repr_mimebundle_(self, **_: object) -> dict[str, object]:
        # JupyterLab draws the JSON. The book draws the HTML, and supplies plotly's script.
        # Only the HTML may be "responsive": that flattens the plot in JupyterLab.
        config = {"displayModeBar": False}
        data = json.loads(self.figure.to_json()) | {"config": config}
        html_config = config | {"responsive": True}
        plot = self.figure.to_html(html_config, include_plotlyjs=False, full_html=False)
        label = html.escape(self.description)
        markup = f'<div class="slider" role="img" aria-label="{label}">{plot}</div>'
        return {"application/vnd.plotly.v1+json": data, "text/html": markup}


def ranking(
    errors: FoldErrors,
    lams: Iterable[float] | None = None,
    penalty: Penalty = "variance",
    *,
    top: int = 10,
) -> Slider:
    """Show the ranking of the candidates on one sample, with a slider for λ.

    Parameters
    ----------
    errors : FoldErrors
        The fold errors.
    lams : iterable of float, optional
        The slider's positions. By default about 20, from 0 to beyond the last change of winner.
    penalty : {"variance", "std", "exp"} or callable, default="variance"
        The function g of the variance estimate.
    top : int, default=10
        Show at most this many candidates at each λ. Failed ones come last, and are marked.

    Returns
    -------
    Slider
        Bars of each candidate's estimate and penalty.
    """
    grid = _make_grid(lams, penalty, lam_max=1.5 * errors.path(penalty)["lam_from"].max())
    tables = [_captions.select_top(errors.ranking(lam, penalty), top) for lam in grid]
    palette = colours(_captions.sort_as_listed(errors, {n for t in tables for n in t.index}))
    steps = {}
    for lam, table in zip(grid, tables, strict=True):
        texts = ["failed" if np.isnan(value) else f"{value:.4f}" for value in table["criterion"]]
        traces = {
            "x": [_round_values(table[part].fillna(0)) for part in ("mean", "penalty")],
            "marker.color": [[palette[name] for name in table.index]] * 2,
            "text": [[""] * len(table), texts],
        }
        names = [_escape_text(name) for name in table.index]
        steps[lam] = traces, {"yaxis.ticktext": names, "title.text": f"Chosen: <b>{names[0]}</b>"}

    positions = list(range(len(tables[0])))
    bars = {"y": positions, "orientation": "h", "hoverinfo": "x"}
    figure = go.Figure(layout={"barmode": "stack", "height": 240 + 36 * len(positions)})
    figure.add_bar(**bars)
    figure.add_bar(**bars, marker_opacity=0.4, textposition="outside", cliponaxis=False)
    low = min(0, *(table["mean"].min() for table in tables))
    high = max(table["criterion"].max() for table in tables)
    x_range = [low, high + 0.3 * (high - low) or 1]
    figure.update_xaxes(title="estimate (dark) + penalty (pale)", range=x_range)
    figure.update_yaxes(tickvals=positions, autorange="reversed", showgrid=False)
    description = (
        "Bars of each candidate's criterion, ranked, with a slider for λ. The choice is "
        f"{tables[0].index[0]} at λ = {grid[0]:g}, and {tables[-1].index[0]} at λ = {grid[-1]:g}."
    )
    return attach(figure, "λ", steps, description)


def study(
    study: Study, lams: Iterable[float] | None = None, penalty: Penalty = "variance"
) -> Slider:
    """Show a study's counts and its regret, with a slider for λ.

    Parameters
    ----------
    study : Study
        The results.
    lams : iterable of float, optional
        The slider's positions. By default 0 to 10 in steps of 0.5, or to 2 for ``"std"``.
    penalty : {"variance", "std", "exp"} or callable, default="variance"
        The function g of the variance estimate.

    Returns
    -------
    Slider
        Bars of the counts, above the change in regret. Its band is two Monte Carlo errors of
        the paired change, each way.
    """
    grid = _make_grid(lams, penalty)
    sweep = study.sweep(grid, penalty)
    counts = _captions.merge_rare_candidates(sweep.counts.apply(round_counts, axis=1))
    regret, positions, steps = 100 * sweep.regret, list(range(counts.shape[1])), {}
    titles = [f"{r['mean']:.2f} points ({r['change']:+z.2f})" for _, r in regret.iterrows()]
    titles = titles if study.has_true_errors else ["not measured"] * len(grid)
    for lam, title in zip(grid, titles, strict=True):
        point = _round_values([regret["change"][lam]])
        traces = {"x": [counts.loc[lam].tolist(), [lam]], "y": [positions, point]}
        steps[lam] = traces, {"title.text": f"Regret: <b>{title}</b>"}

    change, margin = regret["change"].to_numpy(), 2 * regret["change_error"].to_numpy()
    band = _round_values([*(change + margin), *(change - margin)[::-1]])
    bars = {"orientation": "h", "texttemplate": "%{x}", "textposition": "outside", "hoverinfo": "x"}
    lower = {"xaxis": "x2", "yaxis": "y2", "hoverinfo": "skip"}
    figure = go.Figure(layout={"height": 560})
    figure.add_bar(marker_color=list(colours(counts.columns).values()), cliponaxis=False, **bars)
    figure.add_scatter(mode="markers", marker={"size": 13, "color": INK}, **lower)
    figure.add_scatter(x=grid, y=_round_values(change), mode="lines", line_color=INK, **lower)
    shading = {"mode": "none", "fill": "toself", "fillcolor": "rgba(38,38,38,0.15)"}
    figure.add_scatter(x=[*grid, *grid[::-1]], y=band, **shading, **lower)

    names = [_escape_text(name) for name in counts.columns]
    count_range = [0, 1.2 * counts.max(axis=None)]
    figure.update_xaxes(title=_captions.format_count_label(study), range=count_range)
    figure.update_yaxes(tickvals=positions, ticktext=names, autorange="reversed", showgrid=False)
    padding = 0.03 * (grid[-1] - grid[0]) or 1
    regret_label = _captions.format_regret_label(study, "change in regret<br>")
    figure.update_layout(
        yaxis_domain=[0.62, 1],
        xaxis2={"title": _captions.format_lam_label(penalty), "anchor": "y2", "zeroline": False},
        xaxis2_range=[grid[0] - padding, grid[-1] + padding],
        yaxis2={"title": regret_label, "domain": [0, 0.42], "anchor": "x2"},
    )
    description = (
        "How often each candidate is picked, and the change in regret, with a slider for λ. "
        f"Regret is {titles[0]} at λ = {grid[0]:g}, and {titles[-1]} at λ = {grid[-1]:g}."
    )
    return attach(figure, "λ", steps, description)


def correlations(m: int = 3) -> Slider:
    """Show the true variance and the expected variance estimate against ρ₂, with a slider for ρ₁.

    Parameters
    ----------
    m : int, default=3
        The number of pairings, at least 2.

    Returns
    -------
    Slider
        Two lines. They end where ρ₂ = (1 + ρ₁)/2, the largest correlation that is possible.
    """
    if m < 2:
        raise ValueError(f"m must be 2 or more, since ρ₂ is between pairings; got {m}.")
    steps = {}
    for rho1 in (np.arange(-4, 10) / 10).tolist():
        rho2 = np.linspace(0, (1 + rho1) / 2, 11)
        true = estimates.true_variance(rho1, rho2, m=m)
        expected = estimates.expected_variance(rho1, rho2, m=m)
        crossing = float(np.interp(0, true - expected, rho2))
        extent = "at every ρ₂" if np.isclose(crossing, rho2[-1]) else f"up to ρ₂ = {crossing:.3g}"
        traces = {"x": [_round_values(rho2)] * 2, "y": list(map(_round_values, [true, expected]))}
        layout = {"title.text": f"Conservative <b>{extent}</b>", "shapes[0].x1": crossing}
        steps[rho1] = traces, layout
    figure = go.Figure(layout={"height": 460, "showlegend": True, "margin_t": 80})
    figure.add_scatter(name="true variance", line_color=INK)
    figure.add_scatter(name="expected estimate", line_color="#882255", line_dash="dash")
    figure.update_traces(mode="lines", line_width=3)
    figure.add_vrect(x0=0, x1=1, fillcolor="#44AA99", opacity=0.15, line_width=0)
    figure.update_layout(legend={"x": 0, "y": 1, "yanchor": "bottom", "orientation": "h"})
    figure.update_xaxes(title="ρ₂, between pairings", range=[0, 1])
    figure.update_yaxes(title="variance / σ²", range=[0, 1])
    description = (
        "The true variance rises with ρ₂ and the expected variance estimate falls. The estimate "
        "is conservative left of their crossing, which moves left as the slider raises ρ₁."
    )
    return attach(figure, "ρ₁", steps, description, start=0.2)


def attach(
    figure: go.Figure,
    symbol: str,
    steps: Mapping[float, Step],
    description: str,
    start: float | None = None,
) -> Slider:
    """Add a slider, and the book's style, to a plotly figure of your own.

    Parameters
    ----------
    figure : plotly.graph_objects.Figure
        The figure, which is changed in place. The slider updates its first two traces.
    symbol : str
        The name of the value that the slider sets, such as ``"λ"``.
    steps : dict
        For each value, a pair of dicts. The first maps a trace attribute, such as ``"x"``, to its
        values for the two traces. The second maps a layout attribute, such as ``"title.text"``,
        to its value.
    description : str
        The alternative text, for a screen reader.
    start : float, optional
        The key of ``steps`` at which the slider starts. By default, the first.

    Returns
    -------
    Slider
        The figure with its slider.
    """
    active = 0 if start is None else list(steps).index(start)
    traces, layout = list(steps.values())[active]
    figure.plotly_restyle(traces, [0, 1])
    figure.plotly_relayout(layout)
    slider = go.layout.Slider(active=active, pad={"t": 55})
    slider.currentvalue = {"prefix": f"{symbol} = ", "font_size": 15}
    slider.steps = [
        {"label": f"{value:g}", "method": "update", "args": [*step, [0, 1]]}
        for value, step in steps.items()
    ]
    figure.update_layout(
        template="none",  # the default template alone is larger than the figure
        font={"size": 13, "color": INK},
        title={"font": {"size": 15}, "x": 0.02, "yref": "container", "y": 0.96},
        showlegend=bool(figure.layout.showlegend),
        margin={"l": 60, "r": 20, "t": figure.layout.margin.t or 50, "b": 20},
        dragmode=False,  # so that a finger scrolls the page
        sliders=[slider],
    )
    figure.update_xaxes(fixedrange=True, title_standoff=8)
    figure.update_yaxes(fixedrange=True, automargin=True, title_standoff=8, ticklabelstandoff=5)
    return Slider(figure, description)


def _make_grid(lams: Iterable[float] | None, penalty: Penalty, lam_max: float = 0) -> list[float]:
    """Return the slider's positions in order. By default they are about 20 round numbers."""
    if lams is None:
        lam_max = lam_max or (2 if penalty == "std" else 10)
        step = float(f"{lam_max / 20:.1g}")
        lams = np.arange(np.ceil(lam_max / step) + 1) * step
    grid = sorted({float(f"{lam:.12g}") for lam in lams})
    if not grid:
        raise ValueError("lams must hold at least one λ; got none.")
    return grid


def _round_values(values: ArrayLike) -> list[float]:
    """Round to five digits, which is more than a screen can show, to keep the page small."""
    return [float(f"{value:.5g}") for value in np.asarray(values)]


def _escape_text(name: object) -> str:
    """Keep plotly from parsing a name as HTML or as mathematics."""
    return html.escape(str(name), quote=False).replace("$", "&#36;")
