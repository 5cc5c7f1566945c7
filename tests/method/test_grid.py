import math
import random

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from periscope.method.grid import Grid, plain_tiles, stable_tiles

sides = st.integers(1, 12)


def hashes(count, seed=0):
    chance = random.Random(seed)
    return [chance.getrandbits(32) for _ in range(count)]


@given(st.integers(1, 400))
def test_chunk_n_sits_in_cell_n_div_k_n_mod_k(count):
    grid, k = Grid.of(plain_tiles(count, 100)), math.ceil(math.sqrt(count))
    assert grid.side == k
    assert list(zip(grid.local, grid.strided, strict=True)) == [divmod(n, k) for n in range(count)]


@given(st.integers(1, 600), sides, st.booleans(), st.integers(0, 9))
def test_every_chunk_is_in_one_local_and_one_strided_span(count, side, stable, seed):
    tiles = stable_tiles(hashes(count, seed), side) if stable else plain_tiles(count, side)
    grid = Grid.of(tiles)
    for spans in (grid.local_spans(), grid.strided_spans()):
        assert sorted(np.concatenate(spans)) == list(range(count))
        assert all(1 <= len(span) <= side for span in spans)
        assert all(len(set(grid.tile[span])) == 1 for span in spans)
    assert all((np.diff(span) == 1).all() for span in grid.local_spans())
    assert len(set(zip(grid.local, grid.strided, strict=True))) == count


@given(st.integers(1, 200), sides)
def test_equal_chunks_still_get_a_cell_each(count, side):
    grid = Grid.of(stable_tiles([7] * count, side))
    assert len(set(zip(grid.local, grid.strided, strict=True))) == count


def test_an_inserted_chunk_changes_few_spans_of_a_stable_grid():
    def spans(chunks):
        grid = Grid.of(stable_tiles(chunks, 100))
        return {tuple(chunks[n] for n in s) for s in grid.local_spans() + grid.strided_spans()}

    before = hashes(1200)
    changed = [
        len(spans([*before[:n], n, *before[n:]]) - spans(before)) for n in range(5, 1200, 60)
    ]
    assert np.median(changed) <= 0.1 * len(spans(before))
