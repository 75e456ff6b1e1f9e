import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from support import SEARCHES, make_data

from sk_bitempered import BiTemperedClassifier
from sk_bitempered.plot import MarginDisplay, NoiseMatrixDisplay, SearchDisplay

search, corrected = SEARCHES


def texts(labels):
    return [label.get_text() for label in labels]


def test_a_search_is_drawn_as_pairs_against_C():
    pipeline, ax = make_pipeline(search()).fit(*make_data()), plt.subplots()[1]
    display = SearchDisplay.from_estimator(pipeline, ax=ax)
    scores, best = pipeline[-1].cv_results_["mean_test_score"], pipeline[-1].best_index_
    assert display.ax_ is ax
    assert_allclose(display.im_.get_array(), scores.reshape(2, 2).T)
    assert texts(ax.get_yticklabels()) == ["1, 1", "0.2, 1.2"]
    assert ax.patches[0].get_xy() == (best // 2 - 0.5, best % 2 - 0.5)


@pytest.mark.parametrize(
    ("grid", "shape"),
    [({"m__t1": [0.2, 1], "m__t2": [1, 2, 3]}, (2, 3)), ({"m__t2": [1, 2]}, (1, 2))],
)
def test_a_grid_search_is_drawn_as_t1_against_t2(grid, shape):
    found = GridSearchCV(Pipeline([("m", BiTemperedClassifier())]), grid, cv=2)
    display = SearchDisplay.from_estimator(found.fit(*make_data()))
    expected = found.cv_results_["mean_test_score"].reshape(shape)
    assert_allclose(display.im_.get_array(), expected)
    assert display.ax_.get_xlabel() == "t2"


def test_margin_curves():
    model = BiTemperedClassifier(0.5, 1.5).fit(*make_data())
    logistic, tempered = MarginDisplay.from_estimator(model).lines_
    margins = logistic.get_xdata()
    assert_allclose(logistic.get_ydata(), np.logaddexp(0, -margins))
    assert tempered.get_ydata().max() < 1 / (1 - 0.5)
    (line,) = MarginDisplay([(1, 1)]).plot(kind="probability").lines_
    assert_allclose(line.get_ydata(), expit(margins))


def test_class_names_stay_text():
    X, y = make_data()
    names = [r"$\nonsense{$", "$5 to $10", "_hidden"]
    model = corrected().fit(X, np.array(names)[y])
    display = NoiseMatrixDisplay.from_estimator(model)
    display.figure_.canvas.draw()
    assert texts(display.ax_.get_xticklabels()) == sorted(names)
    assert not any(label.get_parse_math() for label in display.ax_.get_yticklabels())
    assert_allclose(display.im_.get_array(), model.noise_matrix_)


@pytest.mark.parametrize("display", [SearchDisplay, NoiseMatrixDisplay])
def test_the_wrong_estimator_is_named(display):
    with pytest.raises(NotFittedError):
        display.from_estimator(corrected())
    with pytest.raises(TypeError, match="BiTemperedClassifier"):
        display.from_estimator(BiTemperedClassifier().fit(*make_data()))


def test_optional_packages_are_imported_only_on_use():
    program = (
        "import sys, sk_bitempered as sk;"
        "sk.BiTemperedClassifier().fit([[0], [1]], [0, 1]).predict([[0]]);"
        "print({'matplotlib', 'dask'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"set()"
