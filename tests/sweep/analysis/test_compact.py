"""The closing table's ways of saving memory change nothing that it says."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from sweep.analysis import cells
from sweep.analysis.caveats import caveats
from sweep.analysis.frame import compact_frame, expanded, first_rows, number_groups
from tests.sweep.analysis.synthetic import finish, grid, rank_cells


def compacted(runs, rows_in_batch=7):
    batches = pa.Table.from_pandas(runs, preserve_index=False).to_batches(rows_in_batch)
    return compact_frame(batches, len(runs) + 3)


def random_settings(draw, rows, columns):
    kinds = [
        lambda: draw.choice([0.3, -1.5, 0.1, np.nan], rows),
        lambda: draw.integers(draw.choice([1, 3, 128, 129, 1000]), size=rows),
        lambda: draw.choice(np.array(["b", "a", "", None], object), rows),
        lambda: draw.choice(np.array([True, False, None], object), rows),
        lambda: np.full(rows, np.nan),
    ]
    return pd.DataFrame({f"p{n}": kinds[n % len(kinds)]() for n in range(columns)})


@pytest.mark.parametrize("columns", [1, 2, 5, 80])
def test_groups_are_numbered_as_pandas_numbers_them(columns):
    frame = random_settings(np.random.default_rng(columns), 600, columns)
    # Without nullable types, pandas leaves truth values with gaps unsorted.
    expected = frame.convert_dtypes().groupby(list(frame), dropna=False).ngroup().to_numpy()
    for form in (frame, compacted(frame, 100)):
        assert list(number_groups(form, form)) == list(expected)
    assert list(first_rows(expected)) == list(np.unique(expected, return_index=True)[1])


@pytest.mark.parametrize("seed", range(3))
def test_a_compact_frame_holds_the_same_values(seed):
    frame = random_settings(np.random.default_rng(seed), 600, 15).assign(seed=2**62 + 1)
    pd.testing.assert_frame_equal(
        *(f.astype(object).where(f.notna(), None) for f in (expanded(compacted(frame, 90)), frame))
    )


@pytest.mark.parametrize("seed", range(4))
def test_the_leaders_of_a_compact_frame_are_the_top_of_the_whole_ranking(seed, monkeypatch):
    draw = np.random.default_rng(seed)
    design = grid(
        2,
        problem=["mux6", "woods1"],
        trials=[1000, 500],
        target=[0.99, 0.9],
        selection=["tournament", "roulette"],
        tournament_size=[0.6, 0.2],
        epsilon0=[10.0, 2000.0],
    ).sample(frac=0.8, random_state=seed)
    times = draw.choice([100, 400, np.inf], len(design))
    runs = finish(design, times, final_performance=draw.choice([0.5, 1.0], len(design)), bits=6)
    whole = rank_cells(runs)
    monkeypatch.setattr(cells, "RUNS_AT_A_TIME", 20)
    leaders, counts = cells.leading_cells(compacted(runs), best=3)
    pd.testing.assert_frame_equal(leaders, whole[whole["rank"] <= 3].reset_index(drop=True))
    assert counts.to_dict() == whole["problem"].value_counts().to_dict()
    assert caveats(compacted(runs)) == caveats(runs) != []
