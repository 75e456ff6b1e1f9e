"""Dask input, on a real cluster of worker processes and on the threaded scheduler."""

import os
import pickle
import re

import dask
import dask.array as da
import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from dask.callbacks import Callback
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from support import SEARCHES, assert_same_model, at_its_choice, make_data, name_of

from sk_bitempered import BiTemperedClassifier, find_label_issues
from sk_bitempered._dask.pruning import pruned_blocks
from sk_bitempered._dask.rows import DaskRows
from sk_bitempered._dask.shuffles import pending_shuffles
from sk_bitempered.loss import bi_tempered_loss, tempered_softmax

pytestmark = pytest.mark.xdist_group("dask")
X, y = make_data(n_rows=600)
WEIGHT = np.where(np.arange(600) < 150, 0, np.linspace(0, 2, 600))
LAZY_X = da.from_array(X, chunks=((100, 0, 350, 150), 4))
LAZY_Y = da.from_array(y, chunks=250)


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster) as client:
        yield client


@pytest.fixture(params=["threads", "cluster"])
def scheduler(request):
    if request.param == "cluster":
        request.getfixturevalue("client")


@pytest.mark.parametrize("options", [{}, {"l1_ratio": 0.5, "class_weight": "balanced"}])
def test_arrays_in_unequal_chunks(scheduler, options):
    weight = da.from_array(WEIGHT, chunks=77)
    model = BiTemperedClassifier(**options).fit(LAZY_X, LAZY_Y, weight)
    local = BiTemperedClassifier(**options).fit(X, y, WEIGHT)
    assert_same_model(model, local, X, atol=1e-6)
    assert_allclose(model.objective_, local.objective_)
    assert_allclose(model.score(LAZY_X, LAZY_Y, weight), local.score(X, y, WEIGHT))


def test_frames_in_partitions_of_unknown_length(scheduler):
    table = pd.DataFrame(X, columns=list("abcdef")).astype({"a": "Float64"})
    table = table.assign(label=np.array(["x", "y", "z"])[y], weight=WEIGHT)
    table = table.sort_values("label", ignore_index=True)
    lazy = dd.from_pandas(table, npartitions=6)
    lazy, table = lazy[lazy["label"] != "x"], table[table["label"] != "x"]
    columns = list("abcdef")
    model = BiTemperedClassifier(tol=1e-8).fit(
        lazy[columns], lazy["label"], lazy["weight"]
    )
    local = BiTemperedClassifier(tol=1e-8).fit(
        table[columns], table["label"], table["weight"]
    )
    assert_same_model(model, local, table[columns], atol=1e-6)
    assert_array_equal(
        model.predict(lazy[columns]).compute(), local.predict(table[columns])
    )
    with pytest.raises(ValueError, match="feature names"):
        model.predict(lazy[columns[::-1]])


def test_arrays_in_chunks_of_unknown_length():
    is_kept = LAZY_X[:, 0] > 0
    model = BiTemperedClassifier().fit(LAZY_X[is_kept], y[X[:, 0] > 0])
    local = BiTemperedClassifier().fit(X[X[:, 0] > 0], y[X[:, 0] > 0])
    assert_same_model(model, local, X, atol=1e-6)
    assert model.predict_proba(LAZY_X[is_kept]).compute().shape == (
        is_kept.sum().compute(),
        3,
    )


def test_sparse_blocks():
    blocks = da.from_array(X, chunks=(200, -1)).map_blocks(sparse.csr_matrix)
    model = BiTemperedClassifier().fit(blocks, LAZY_Y)
    assert_same_model(model, BiTemperedClassifier().fit(X, y), X, atol=1e-6)


def test_long_data_go_through_samples(client, capsys):
    X, y = make_data(2, 60_000)
    X = X.astype(np.float32)
    local = BiTemperedClassifier().fit(X, y)
    model = BiTemperedClassifier(verbose=1).fit(
        da.from_array(X, chunks=(14_000, -1)), y
    )
    sizes = re.findall(r"([\d,]+) rows", capsys.readouterr().out)
    assert (sizes[0], sizes[-1]) == ("7,500", "60,000")
    assert model.coef_.dtype == np.float32
    assert_same_model(model, at_its_choice(model).fit(X, y), X, atol=2e-3)
    # The two choose on different samples.
    assert abs(model.predict_proba(X) - local.predict_proba(X)).mean() < 0.01


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_a_small_sample_is_loaded_once(container):
    X, y = make_data(2, 60_000)
    weight, loads = 1.0 * (np.arange(60_000) >= 15_000), []
    blocks = da.from_array(X, chunks=(15_000, -1))
    blocks = blocks.map_blocks(lambda b: loads.append(1) or container(b), meta=X[:0])
    model = BiTemperedClassifier().fit(blocks, y, weight)
    assert_same_model(model, at_its_choice(model).fit(X, y, weight), X, atol=2e-3)
    assert len(loads) <= 18 * 4


def test_wild_cells_and_wide_data(scheduler):
    X, y = make_data(2, 600, 150, class_sep=2)
    X[::100, np.abs(X.T @ (y - 0.5)).argmax()] = -9999
    model = BiTemperedClassifier().fit(da.from_array(X, chunks=(250, -1)), y)
    assert_same_model(model, BiTemperedClassifier().fit(X, y), X, atol=2e-3)


def test_soft_labels():
    shares = 0.7 * np.eye(3)[y] + 0.1
    model = BiTemperedClassifier().fit(LAZY_X, da.from_array(shares, chunks=(250, 2)))
    assert_same_model(model, BiTemperedClassifier().fit(X, shares), X, atol=1e-6)
    assert_allclose(model.score(LAZY_X, shares), model.score(X, shares))


TABLE = pd.DataFrame(X, columns=list("abcdef")).assign(
    y=y, w=WEIGHT, key=np.arange(600) % 37
)


COLUMNS, KEYS = list("abcdef"), dd.from_pandas(TABLE[["key"]][:37], 3)
REORDERINGS = {
    "set_index": lambda lazy: lazy.set_index("key"),
    "shuffle": lambda lazy: lazy.shuffle("key"),
    "shuffle by tasks": lambda lazy: lazy.shuffle("key", shuffle_method="tasks"),
    "sort_values": lambda lazy: lazy.sort_values("key"),
    "merge": lambda lazy: lazy.merge(KEYS, broadcast=False),
    "broadcast merge": lambda lazy: lazy.merge(KEYS, broadcast=True),
    "into one block": lambda lazy: lazy.shuffle("key").repartition(npartitions=1),
}


@pytest.mark.parametrize("reorder", REORDERINGS.values(), ids=REORDERINGS)
def test_a_frame_that_was_shuffled_keeps_its_labels(scheduler, reorder):
    lazy = reorder(dd.from_pandas(TABLE, npartitions=3))
    options = {"t1": 1, "t2": 1, "C": 1, "tol": 1e-3}
    local = BiTemperedClassifier(**options).fit(TABLE[COLUMNS], y, WEIGHT)
    model = BiTemperedClassifier(**options).fit(lazy[COLUMNS], lazy["y"], lazy["w"])
    assert_same_model(model, local, TABLE[COLUMNS], atol=1e-6)
    assert local.score(lazy[COLUMNS], lazy["y"]) == local.score(TABLE[COLUMNS], y)


@pytest.mark.parametrize("reorder", REORDERINGS.values(), ids=REORDERINGS)
def test_rows_from_separate_shuffles_are_refused(scheduler, reorder):
    lazy = reorder(dd.from_pandas(TABLE, npartitions=3))
    model = BiTemperedClassifier().fit(X, y)
    for method in model.fit, model.score:
        with pytest.raises(ValueError, match="X and y do not come out of the same"):
            method(lazy[COLUMNS].values, lazy["y"].values)
    with pytest.raises(ValueError, match="X and y do not"):
        model.fit(lazy[COLUMNS], y)
    with pytest.raises(ValueError, match="X and sample_weight do not"):
        model.fit(lazy[COLUMNS], lazy["y"], lazy["w"].to_dask_array())

    kept = lazy.persist()
    for labels in kept["y"].values, kept["y"].compute():
        assert model.score(kept[COLUMNS].values, labels) == model.score(X, y)


def test_a_shuffle_inside_a_summary_moves_no_rows(scheduler):
    def features(table):
        return table[COLUMNS] / table["key"].nunique()

    lazy = dd.from_pandas(TABLE, npartitions=3)
    lazy_features = features(lazy)
    model = BiTemperedClassifier().fit(features(TABLE), y)
    assert any("shuffle" in str(key) for key in lazy_features.__dask_graph__())
    for labels in lazy["y"], y:
        assert model.score(lazy_features, labels) == model.score(features(TABLE), y)


EXACT = BiTemperedClassifier(1, 1, C=1).fit(TABLE[COLUMNS], y)
APART = {
    "persisted": lambda f: (f[COLUMNS].persist(), f["y"].persist()),
    "persisted, then used": lambda f: (1 * f[COLUMNS].persist(), f["y"].persist() + 0),
    "X persisted": lambda f: (f[COLUMNS].persist(), f["y"]),
    "X persisted, y computed": lambda f: (f[COLUMNS].persist(), f["y"].compute()),
    "weights persisted": lambda f: (f[COLUMNS], f["y"], f["w"].persist()),
    "centred, y computed": lambda f: (f[COLUMNS] - f[COLUMNS].mean(), f["y"].compute()),
    "centred, y plain": lambda f: (f[COLUMNS] - f[COLUMNS].mean(), y),
    "centred arrays": lambda f: ((f[COLUMNS] - f[COLUMNS].mean()).values, y),
}


@pytest.mark.parametrize("take", APART.values(), ids=APART)
@pytest.mark.parametrize("reorder", ["set_index", "merge"])
def test_parts_taken_apart_after_a_shuffle_are_refused(scheduler, reorder, take):
    """The first index repeats its keys, and the second restarts in each partition."""
    lazy = REORDERINGS[reorder](dd.from_pandas(TABLE, npartitions=3))
    with pytest.raises(ValueError, match=r"order.*persist\(\) that frame"):
        clone(EXACT).fit(*take(lazy))


@pytest.mark.parametrize("take", list(APART)[:5])
@pytest.mark.parametrize("is_shuffled", [False, True])
def test_a_unique_index_shows_that_parts_are_in_one_order(take, is_shuffled):
    table = TABLE.assign(w=1, id=np.random.default_rng(0).permutation(600))
    lazy = dd.from_pandas(table, npartitions=3)
    parts = APART[take](lazy.set_index("id") if is_shuffled else lazy)
    assert EXACT.score(*parts) == EXACT.score(TABLE[COLUMNS], y)


def test_an_unsorted_index_says_nothing_of_the_next_run_of_a_shuffle():
    lazy = REORDERINGS["shuffle by tasks"](dd.from_pandas(TABLE, npartitions=3))
    with pytest.raises(ValueError, match="same shuffle"):
        EXACT.score(lazy[COLUMNS], lazy["y"].compute())


def test_parts_of_one_persisted_frame_need_no_unique_index(scheduler):
    kept = dd.from_pandas(TABLE, npartitions=3).set_index("key").persist()
    for labels in kept["y"], kept["y"].compute(), kept["y"].compute().to_numpy():
        assert EXACT.score(kept[COLUMNS], labels) == EXACT.score(TABLE[COLUMNS], y)


def test_files_that_number_their_rows_afresh_are_paired_by_position(tmp_path):
    dd.from_pandas(TABLE, npartitions=3).to_csv(tmp_path / "*.csv")
    lazy = dd.read_csv(tmp_path / "*.csv")
    for features in lazy[COLUMNS], lazy[COLUMNS].persist():
        for labels in lazy["y"], TABLE["y"], y:
            assert EXACT.score(features, labels) == EXACT.score(TABLE[COLUMNS], y)


@pytest.mark.parametrize("name", ["y", "sample_weight"])
@pytest.mark.parametrize("n_partitions", [None, 4])
def test_an_index_in_another_order_is_refused(name, n_partitions):
    rows = np.arange(600)
    rows[[410, 411]] = 411, 410
    column = TABLE["y"].iloc[rows]
    if n_partitions:
        column = dd.from_pandas(column, n_partitions, sort=False)
    with pytest.raises(ValueError, match=f"X and {name} have the same index, but"):
        EXACT.score(dd.from_pandas(TABLE[COLUMNS], 3), **{"y": y, name: column})


@pytest.mark.parametrize("reorder", REORDERINGS)
def test_summaries_of_a_shuffled_frame_move_no_rows(scheduler, reorder):
    def arguments(table):
        features = table[COLUMNS].fillna(table[COLUMNS].mean())
        features = (features - features.mean()) / features.std()
        return features, table["y"], table["w"] / table["w"].mean()

    lazy = REORDERINGS[reorder](dd.from_pandas(TABLE, npartitions=3))
    assert_allclose(EXACT.score(*arguments(lazy)), EXACT.score(*arguments(TABLE)))


def test_a_fit_on_a_frame_that_was_centred_between_two_shuffles():
    lazy = dd.from_pandas(TABLE, npartitions=3).shuffle("key")
    lazy = lazy.assign(a=lazy["a"] - lazy["a"].mean()).shuffle("b")
    model = clone(EXACT).fit(lazy[COLUMNS], lazy["y"])
    assert_allclose(model.coef_, EXACT.coef_, atol=1e-6)


def test_a_shuffle_stays_shared_where_frames_cannot_be_simplified_together():
    lazy = dd.from_pandas(TABLE, npartitions=6).shuffle("key")
    labels = lazy["y"].repartition(npartitions=2)
    blocks = pruned_blocks({"X": lazy[COLUMNS], "y": labels})
    assert len(pending_shuffles(blocks["X"] + blocks["y"])) == 1
    assert EXACT.score(lazy[COLUMNS], labels) == EXACT.score(TABLE[COLUMNS], y)


@pytest.mark.parametrize(
    "prepare", [lambda f: f, lambda f: f[f["w"] > 0], lambda f: f.shuffle("key")]
)
def test_only_the_parquet_columns_in_use_are_read(prepare, tmp_path):
    dd.from_pandas(TABLE.assign(essay="long"), 2).to_parquet(tmp_path)
    lazy, seen = prepare(dd.read_parquet(tmp_path)), set()

    def note(key, result, *_):
        seen.update(getattr(result, "columns", ()))

    with Callback(posttask=note):
        model = clone(EXACT).fit(lazy[COLUMNS], lazy["y"], lazy["w"])
        model.predict(lazy[COLUMNS]).compute()
    assert "a" in seen
    assert "essay" not in seen


def test_columns_may_be_named_like_the_attributes_of_an_array():
    names = ["dtype", "rechunk", "chunks", "shape", "index", "sparse"]
    table = pd.DataFrame(X, columns=names)
    model = clone(EXACT).fit(dd.from_pandas(table, 2), y)
    found = model.predict(dd.from_pandas(table, 2)).compute()
    assert_array_equal(found, EXACT.predict(TABLE[COLUMNS]))


@pytest.mark.parametrize("table", [pd.DataFrame, pa.table, pa.record_batch])
def test_the_columns_of_a_table_in_memory_name_the_classes(table):
    shares = 0.7 * np.eye(3)[y] + 0.1
    votes = table({"b": shares[:, 1], "c": shares[:, 2], "a": shares[:, 0]})
    model = clone(EXACT).fit(LAZY_X, votes)
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert_same_model(model, clone(EXACT).fit(X, shares), X, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "gap"), [("a", None), ("y", None), ("w", None), ("y", "")]
)
def test_a_missing_category_in_a_late_partition(name, gap):
    table = TABLE[["a", "b", "y", "w"]].astype(int)
    values = table[name] if gap is None else table[name].astype(str)
    table[name] = pd.Categorical([*values[:-1], gap])
    lazy = dd.from_pandas(table, 3)
    with pytest.raises(ValueError, match=r"NaN|missing"):
        clone(EXACT).fit(lazy[["a", "b"]], lazy["y"], lazy["w"])


def in_any_order(block):
    return np.random.default_rng().permutation(block)


def test_blocks_that_come_in_another_order_on_each_pass():
    table = da.from_array(np.column_stack([X, y, WEIGHT]), chunks=(200, -1))
    table = table.map_blocks(in_any_order)
    model = BiTemperedClassifier().fit(table[:, :6], table[:, 6], table[:, 7])
    assert_same_model(model, BiTemperedClassifier().fit(X, y, WEIGHT), X, atol=2e-3)


@pytest.mark.parametrize("method", ["fit", "score"])
@pytest.mark.parametrize(
    "change", [in_any_order, lambda b: b + np.random.default_rng().random()]
)
def test_a_collection_that_changes_is_refused(method, change):
    lazy = da.from_array(X, chunks=(200, -1)).map_blocks(change)
    with pytest.raises(ValueError, match="changed between passes"):
        getattr(BiTemperedClassifier().fit(X, y), method)(lazy, LAZY_Y)


def test_a_score_without_weight_is_refused():
    with pytest.raises(ValueError, match="sample_weight"):
        BiTemperedClassifier().fit(X, y).score(LAZY_X, y, 0 * WEIGHT)


@pytest.mark.parametrize(
    "method", ["predict", "predict_proba", "predict_log_proba", "decision_function"]
)
@pytest.mark.parametrize("n_classes", [2, 3])
def test_predictions_are_lazy_and_belong_to_their_fit(method, n_classes):
    model = BiTemperedClassifier().fit(X, y % n_classes)
    lazy, expected = getattr(model, method)(LAZY_X), getattr(model, method)(X)
    model.fit(X, y[::-1])
    assert isinstance(lazy, da.Array)
    assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
    assert_allclose(lazy.compute(), expected, atol=1e-12)


@pytest.mark.parametrize("setting", ["dask.distributed", "distributed", "client"])
def test_X_is_made_once_and_never_reaches_the_client(
    client, setting, tmp_path, monkeypatch
):
    def load(block):
        with open(tmp_path / "loads", "a") as log:
            print(os.getpid(), file=log)
        return block

    received, gather = [], Client.gather

    def record(*args, **kwargs):
        received.append(gather(*args, **kwargs))
        return received[-1]

    monkeypatch.setattr(Client, "gather", record)
    blocks = da.from_array(X, chunks=(300, -1)).map_blocks(load, meta=X[:0])
    with dask.config.set(scheduler=client if setting == "client" else setting):
        BiTemperedClassifier().fit(blocks, LAZY_Y)
    loaders = (tmp_path / "loads").read_text().split()
    assert len(loaders) == 2
    assert str(os.getpid()) not in loaders
    assert max(len(pickle.dumps(r)) for r in received) < X.nbytes / 10


def test_a_lost_worker_changes_nothing(cluster, client, monkeypatch):
    expected = BiTemperedClassifier().fit(LAZY_X, LAZY_Y)
    workers, passes, sum_blocks = set(client.nthreads()), [], DaskRows.sum

    def lose_a_worker(*args, **kwargs):
        passes.append(None)
        if len(passes) == 6:
            holder = max(client.has_what().items(), key=lambda item: len(item[1]))[0]
            client.restart_workers([holder])
        return sum_blocks(*args, **kwargs)

    monkeypatch.setattr(DaskRows, "sum", lose_a_worker)
    model = BiTemperedClassifier().fit(LAZY_X, LAZY_Y)
    assert set(client.nthreads()) != workers
    assert_array_equal(model.coef_, expected.coef_)


@pytest.mark.parametrize(
    ("name", "last", "message"),
    [
        ("X", np.nan, "Input X contains NaN"),
        ("y", np.nan, "Input y contains NaN"),
        ("sample_weight", -1, "sample_weight contains negative"),
    ],
)
def test_a_bad_value_in_a_late_block(scheduler, name, last, message):
    arrays = {"X": X.copy(), "y": y.astype(float), "sample_weight": WEIGHT.copy()}
    arrays[name][-1] = last
    lazy = {key: da.from_array(array, chunks=200) for key, array in arrays.items()}
    with pytest.raises(ValueError, match=message):
        BiTemperedClassifier().fit(**lazy)


def test_lengths_must_agree():
    with pytest.raises(ValueError, match="X has 600 rows, but y"):
        BiTemperedClassifier().fit(LAZY_X, LAZY_Y[1:])


@pytest.mark.parametrize(
    "call",
    [
        lambda: SEARCHES[0]().fit(LAZY_X, y),
        lambda: SEARCHES[1]().fit(LAZY_X, y),
        lambda: BiTemperedClassifier().fit(X, LAZY_Y),
        lambda: BiTemperedClassifier().fit(X, y, LAZY_Y),
        lambda: find_label_issues(LAZY_X, y),
        lambda: find_label_issues(LAZY_X, y, estimator=LogisticRegression()),
        lambda: SEARCHES[0](scoring="f1_macro").fit(X, y).score(X, LAZY_Y),
        lambda: tempered_softmax(LAZY_X, 2),
        lambda: bi_tempered_loss(X, LAZY_Y, 1, 1),
    ],
)
def test_nothing_is_collected_in_silence(call):
    with pytest.raises(TypeError, match="Dask collection"):
        call()


@pytest.mark.parametrize("make", SEARCHES, ids=name_of)
def test_searches_spread_over_the_cluster(client, make):
    with joblib.parallel_config(backend="dask"):
        model = make(n_jobs=-1, verbose=1).fit(X, y)
        pids = make(n_jobs=-1, scoring=lambda *_: os.getpid()).fit(X, y)
    assert_allclose(model.coef_, make().fit(X, y).coef_)
    assert pids.cv_results_["split0_test_score"][0] in client.run(os.getpid).values()


def test_grid_search_spreads_over_the_cluster(client):
    search = GridSearchCV(BiTemperedClassifier(), {"t2": [1, 2]}, cv=2)
    expected = search.fit(X, y).cv_results_["mean_test_score"]
    with joblib.parallel_config(backend="dask"):
        search.set_params(n_jobs=-1).fit(X, y)
    assert_array_equal(search.cv_results_["mean_test_score"], expected)
