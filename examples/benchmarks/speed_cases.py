"""The inputs that the speed benchmark times."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from data_sets import DataSet, scaler_for
from label_noise import spoil
from scipy import sparse
from sklearn.preprocessing import normalize

BOTH = "clean", "uniform20"
# Rows, columns, classes, and how the columns are held.
SHAPES = [
    (100, 2, 2, ""),
    (1_000, 20, 3, ""),
    (20_000, 30, 5, "DataFrame"),
    (50_000, 100, 2, "Fortran"),
    (5_000, 2_000, 2, ""),
    (20_000, 500, 5, ""),
    (10_000, 30, 200, ""),
    (10_000, 20, 1_000, ""),
    (300_000, 40, 10, "float32"),
    (2_000_000, 20, 2, ""),
]
HOLDERS = {
    "": np.asarray,
    "DataFrame": pd.DataFrame,
    "Fortran": np.asfortranarray,
    "float32": np.float32,
}


def generate(n_rows: int, n_columns: int, n_classes: int) -> tuple[Any, np.ndarray]:
    """Return correlated columns of unit variance, and labels from a logistic model."""
    random = np.random.default_rng(n_rows + n_columns)
    n_factors = min(n_columns, 10)
    X = random.standard_normal((n_rows, n_columns))
    loadings = random.standard_normal((n_factors, n_columns)) / n_factors**0.5
    X += random.standard_normal((n_rows, n_factors)) @ loadings
    X /= X.std(axis=0)
    scores = X @ random.standard_normal((n_columns, n_classes)) * (3 / n_columns**0.5)
    labels = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    return X, np.unique(labels, return_inverse=True)[1]  # a class may have drawn no row


def generated(quick: bool) -> Iterator[DataSet]:
    for *shape, holder in SHAPES[:3] if quick else SHAPES:
        X, y = generate(*shape)
        name = "{:,} × {:,}, {} classes ".format(*shape) + holder
        yield DataSet(name.strip(), HOLDERS[holder](X), y)


def large_embeddings(n_rows: int, n_classes: int) -> DataSet:
    """Return 384 columns of unit length, with classes in 40, and 20% wrong labels."""
    random, y = np.random.default_rng(0), np.arange(n_rows) % n_classes
    topics = random.normal(size=(n_classes, 40))[y] + random.normal(
        0, 1.3, (n_rows, 40)
    )
    X = np.float32(topics) @ np.float32(random.normal(0, 40**-0.5, (40, 384)))
    X += random.standard_normal(X.shape, np.float32)
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    name = f"{n_rows:,} embeddings, {n_classes} classes"
    return DataSet(name, *spoil(X, y, "uniform20", 0))


def large_text(n_rows: int, n_classes: int) -> DataSet:
    """Return hashed texts of 40 words by Zipf's law, and 20% wrong labels."""
    random, y = np.random.default_rng(0), np.arange(n_rows) % n_classes
    words = random.zipf(1.2, (n_rows, 40)) % 50_000
    is_topical = random.random(words.shape) < 0.2
    words = np.where(is_topical, (words + 2_500 * y[:, None] + 99) % 50_000, words)
    positions = np.arange(words.size) // 40, words.ravel()
    X = normalize(sparse.csr_matrix((np.ones(words.size), positions)).log1p())
    name = f"{n_rows:,} texts, {n_classes} classes,"
    return hashed(DataSet(name, *spoil(X, y, "uniform20", 0)))


def large(quick: bool) -> Iterator[DataSet]:
    yield large_embeddings(*((2_000, 10) if quick else (100_000, 100)))
    yield large_text(*((2_000, 4) if quick else (200_000, 20)))


def whole(sets: list[DataSet], kind: str, noises: tuple[str, ...]) -> Iterator[DataSet]:
    """Yield all the rows of the sets of one kind, scaled, under each noise."""
    for data in (data for data in sets if data.kind == kind):
        X = scaler_for(data).fit_transform(data.X)
        for noise in noises:
            yield DataSet(f"{data.name} {noise}", *spoil(X, data.y, noise, 0))


def really_noisy(sets: list[DataSet], is_text: bool) -> Iterator[DataSet]:
    """Yield the wide sets that have real noise, under their noisy labels."""
    for data in sets:
        is_wanted = sparse.issparse(data.X) == is_text and data.X.shape[1] > 100
        if data.kind == "real" and is_wanted and "worst" not in data.name:
            X = scaler_for(data).fit_transform(data.X)
            yield DataSet(data.name, X, data.y_noisy.astype(int))


def embeddings(sets: list[DataSet]) -> list[DataSet]:
    """Return the embeddings, or else generated ones."""
    found = [*really_noisy(sets, False), *whole(sets, "embedding", BOTH)]
    if not found:
        X, y = generate(2000, 200, 5)
        found = [DataSet("generated embeddings", np.float32(X / 200**0.5), y)]
    return found


def texts(sets: list[DataSet]) -> list[DataSet]:
    """Return the text sets with tf-idf weights, or else a generated one."""
    if not any(data.kind == "text" for data in sets):
        random = np.random.default_rng(0)
        y = np.arange(3000) % 4
        words = random.zipf(1.3, (3000, 30))
        words = (words + (random.random(words.shape) < 0.2) * 50 * y[:, None]) % 5000
        positions = np.arange(words.size) // 30, words.ravel()
        counts = sparse.csr_matrix((np.ones(words.size), positions))
        sets = [DataSet("generated text", counts, y)]
    return [*whole(sets, "text", BOTH), *really_noisy(sets, True)]


def at_most(data: DataSet, n_rows: int) -> DataSet:
    """Return so many of the rows, drawn at random, if there are more."""
    rows = np.sort(np.random.default_rng(0).permutation(len(data.y))[:n_rows])
    return DataSet(data.name, data.X[rows], data.y[rows])


def hashed(data: DataSet) -> DataSet:
    """Scatter the columns over 2²⁰, as a HashingVectorizer does."""
    n_columns = data.X.shape[1]
    targets = np.random.default_rng(0).integers(2**20, size=n_columns)
    parts = np.ones(n_columns), (np.arange(n_columns), targets)
    scatter = sparse.csr_matrix(parts, (n_columns, 2**20))
    return DataSet(f"{data.name} hashed", data.X @ scatter, data.y)
