"""Each of our interfaces, timed beside its peer."""

import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import speed_cases as cases
from data_sets import DataSet
from peers import cleanlab_flags, out_of_fold, tuned_logistic
from reporting import Cache, best_time
from sklearn.linear_model import LogisticRegression
from speed_peers import (
    Peer,
    authors_fit,
    authors_loss,
    best_peer_time,
    distance,
    fastest_peer,
    lbfgs_peer,
    tuned_C,
)

from sk_bitempered import (
    BiTemperedClassifier,
    BiTemperedClassifierCV,
    NoiseCorrectedClassifier,
    find_label_issues,
)
from sk_bitempered.loss import bi_tempered_loss_and_gradient

T1, T2 = BiTemperedClassifier().t1, BiTemperedClassifier().t2


class Race(NamedTuple):
    """Seconds, and how far each side stopped from its own optimum.

    An excess is a share of the objective. An error is the 99th percentile, over the
    rows, of the largest error in a probability.
    """

    part: str
    case: str
    seconds: float
    peer_seconds: float
    peer: str = ""
    excess: float = np.nan
    error: float = np.nan
    peer_excess: float = np.nan
    peer_error: float = np.nan


def _peer(cache: Cache, X: Any, y: np.ndarray) -> Peer:
    return cache(fastest_peer, X, y, cache(tuned_C, X, y))


def _distance(model: Any, X: Any, y: np.ndarray, twin: Any) -> tuple[float, float]:
    return distance(X, y, model.coef_, model.intercept_, twin)


def _at_its_choice(fitted: BiTemperedClassifier) -> BiTemperedClassifier:
    """Return a model with the penalty that a fit chose. A stretch takes no time."""
    return BiTemperedClassifier(C=fitted.C_, column_scale=fitted.column_scale_)


def fits(part: str, sets: Iterable[DataSet], cache: Cache) -> Iterator[Race]:
    """Time a fit at the chosen C, and then the default fit that chooses it."""
    for name, X, y, *_ in sets:
        peer, default = _peer(cache, X, y), BiTemperedClassifier()
        choosing = best_time(partial(default.fit, X, y))
        ours, theirs = _at_its_choice(default), peer.model()
        seconds = best_time(partial(ours.fit, X, y))
        peer_seconds = peer.time(partial(theirs.fit, X, y))
        distances = (
            *_distance(ours, X, y, ours),
            *_distance(theirs, X, y, BiTemperedClassifier(1, 1, C=peer.C)),
        )
        yield Race(part, name, seconds, peer_seconds, peer.solver, *distances)
        yield Race("choosing", f"{part}: {name}", choosing, seconds, "a fit at that C")


def lassos(part: str, sets: Iterable[DataSet]) -> Iterator[Race]:
    for name, X, y, *_ in sets:
        for share in 0.5, 1.0:
            ours = BiTemperedClassifier(1, 1, C=1.0, l1_ratio=share)
            peer = LogisticRegression(l1_ratio=share, max_iter=1000)
            seconds = best_time(partial(ours.fit, X, y))
            peer_seconds = best_peer_time(partial(peer.fit, X, y))
            case = f"{name}, l1_ratio={share}"
            distances = *_distance(ours, X, y, ours), *_distance(peer, X, y, ours)
            yield Race(part, case, seconds, peer_seconds, peer.solver_, *distances)


def searches(kind: str, sets: Iterable[DataSet], cache: Cache) -> Iterator[Race]:
    """Time each estimator as a whole, against the steps that the peers take."""
    for name, X, y, *_ in sets:
        peer = lbfgs_peer(X, y, cache(tuned_C, X, y))
        tuning = peer.time(partial(tuned_logistic, X, y))
        flags: list[np.ndarray] = []

        def flag(X: Any = X, y: Any = y, C: float = peer.C, flags: Any = flags) -> None:
            flags.append(cleanlab_flags(y, out_of_fold(X, y, C)))

        finding = tuning + peer.time(flag)
        kept = X[~flags[-1]], y[~flags[-1]]
        cleaning = finding + peer.time(partial(tuned_logistic, *kept))
        races: dict[str, tuple[Callable[..., Any], float]] = {
            "default": (BiTemperedClassifier().fit, tuning),
            "search": (BiTemperedClassifierCV().fit, tuning),
            "audit": (find_label_issues, finding),
            "corrected": (NoiseCorrectedClassifier().fit, cleaning),
        }
        for part, (ours, peer_seconds) in races.items():
            yield Race(
                f"{part}, {kind}", name, best_time(partial(ours, X, y)), peer_seconds
            )


def against_authors_fit(sets: Iterable[DataSet]) -> Iterator[Race]:
    for name, X, y, *_ in sets:
        ours = BiTemperedClassifier(C=(C := BiTemperedClassifier().fit(X, y).C_))
        seconds = best_time(partial(ours.fit, X, y))
        fit, found = authors_fit(X, y, C, T1, T2), []
        peer_seconds = best_peer_time(lambda fit=fit, found=found: found.append(fit()))
        distances = *_distance(ours, X, y, ours), *distance(X, y, *found[-1], ours)
        yield Race("jax fit", name, seconds, peer_seconds, "", *distances)


def against_authors_loss(size: int) -> Iterator[Race]:
    random = np.random.default_rng(0)
    for t1, t2 in (T1, T2), (0.7, 1.37):
        for k in 2, 10, 100, 1000:
            rows = 3 * random.standard_normal((size // k, k))
            arguments = rows, random.integers(k, size=len(rows)), t1, t2
            yield Race(
                "jax loss",
                f"{k} classes at ({t1}, {t2})",
                best_time(partial(bi_tempered_loss_and_gradient, *arguments)),
                best_time(authors_loss(*arguments)),
            )


def predictions(size: int) -> Iterator[Race]:
    for k in 2, 10:
        X, y = cases.generate(size, 30, k)
        ours = BiTemperedClassifier().fit(X[:2000], y[:2000])
        peer = LogisticRegression().fit(X[:2000], y[:2000])
        for method in "predict", "predict_proba":
            for rows in X[:1], X:
                yield Race(
                    method if len(rows) > 1 else f"{method}, one row",
                    f"{len(rows):,} × 30, {k} classes",
                    best_time(partial(getattr(ours, method), rows)),
                    best_peer_time(partial(getattr(peer, method), rows)),
                )


def imports() -> Iterator[Race]:
    """Time a fresh interpreter that imports each side, and does nothing else."""
    ours, peer = (
        best_time(partial(subprocess.check_call, [sys.executable, "-c", program]))
        for program in ("import sk_bitempered", "import sklearn.linear_model")
    )
    yield Race("import", "a fresh interpreter", ours, peer, "sklearn.linear_model")
