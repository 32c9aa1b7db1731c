"""The paper's Figure 2: accuracy against the share of the training data."""

from pathlib import Path

import pandas as pd
import plotly.graph_objects as go

from modeling_cot3dref.storage.files import write_whole


def draw_data_efficiency(runs: pd.DataFrame, title: str, path: Path) -> None:
    """One line for each head, through the mean over seeds, with their standard deviation. The file works offline."""
    figure = go.Figure()
    for head, head_runs in runs.groupby("head", sort=False):
        accuracy = head_runs.groupby("fraction")["overall"]
        figure.add_scatter(x=accuracy.mean().index, y=accuracy.mean(), error_y={"array": accuracy.std()}, name=head)
    figure.update_layout(title=title, template="simple_white", legend_title="chain head", showlegend=True)
    figure.update_xaxes(title="share of the dataset's train rows", tickformat=".0%")
    figure.update_yaxes(title="accuracy", tickformat=".0%")
    write_whole(path, figure.to_html().encode())
