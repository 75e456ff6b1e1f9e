"""Stored models. The files in tests/pickles come from releases: never remake them."""

import pickle
import pickletools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from support import ESTIMATORS, make_data, name_of

import sk_bitempered

STORED = sorted(Path(__file__).parent.glob("pickles/*.pickle"))


pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.InconsistentVersionWarning"
)
PUBLIC_PATHS = {
    "BiTemperedClassifier": "sk_bitempered.classifier",
    "BiTemperedClassifierCV": "sk_bitempered.search.classifier",
    "NoiseCorrectedClassifier": "sk_bitempered.audit.classifier",
}


@pytest.mark.parametrize(
    "version", ["0.1.0", "0.2.0", "0.3.0", sk_bitempered.__version__]
)
def test_each_estimator_has_a_stored_model(version):
    assert {f"{name_of(make)}-{version}" for make in ESTIMATORS} <= {
        p.stem for p in STORED
    }


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_stored_models_open_whole(path, tmp_path):
    model, columns, y, probabilities = pickle.loads(path.read_bytes())
    X = pd.DataFrame(columns)
    assert_allclose(model.predict_proba(X), probabilities, atol=1e-12)
    assert type(model).__name__ in repr(model)
    refitted = pickle.loads(pickle.dumps(clone(model).fit(X, y)))
    assert set(vars(model)) == set(vars(refitted))
    assert model.l1_ratio_ == model.l1_ratio
    if hasattr(model, "noise_matrix_"):
        issues = model.label_issues_
        assert issues.to_frame()["given_label"].sort_index().tolist() == y
        assert len(issues.to_review(3)) == 3
        assert issues.by_class()["rows"].sum() == len(y)
        assert f" in {len(y)} rows" in repr(issues)
        assert issues.estimate_accuracy(y)[1:] == (0, 1)
        issues.write_review(tmp_path / "sheet.csv", 3)
        model.fit(X, y, reviewed=sk_bitempered.read_review(tmp_path / "sheet.csv"))
    assert np.isfinite(model.fit(X, y).predict_proba(X)).all()


def test_a_stored_classifier_keeps_its_old_defaults_and_its_optimum():
    (path,) = (p for p in STORED if p.stem == "BiTemperedClassifier-0.1.0")
    model, columns, y, probabilities = pickle.loads(path.read_bytes())
    assert (model.t1, model.t2, model.C, model.C_) == (0.2, 1.2, 1, 1)
    X = pd.DataFrame(columns)
    for again in clone(model), model.set_params(warm_start=True):
        assert_allclose(again.fit(X, y).predict_proba(X), probabilities, atol=2e-3)


def test_an_audit_stored_on_its_own_opens():
    stored = Path(__file__).parent / "pickles" / "audit-0.1.0.issues"
    issues = pickle.loads(stored.read_bytes())
    assert issues.to_frame().index[0] == 7
    assert np.isnan(issues.alternative_probability).all()
    assert vars(pickle.loads(pickle.dumps(issues))).keys() == vars(issues).keys()


def assert_survives(stored, opened, name):
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_survives(value, opened[key], f"{name}.{key}")
    else:
        np.testing.assert_equal(opened, stored, err_msg=name)


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("pickles/*")), ids=lambda path: path.name
)
def test_each_stored_field_survives(path):
    class Bare:
        """Takes a stored state as it is."""

    class AsStored(pickle.Unpickler):
        def find_class(self, module, name):
            is_ours = module.startswith("sk_bitempered")
            return Bare if is_ours else super().find_class(module, name)

    with path.open("rb") as file:
        stored, opened = AsStored(file).load(), pickle.loads(path.read_bytes())
    if isinstance(stored, tuple):
        stored, opened = stored[0], opened[0]
    fields = {
        name: value
        for name, value in vars(stored).items()
        if name not in ("_format", "_sklearn_version")
    }
    assert len(fields) > 5
    assert_survives(fields, vars(opened), path.stem)


@pytest.mark.parametrize("release", ["0.3.0", "0.4.0"])
def test_a_stored_audit_keeps_its_annotators_and_its_reviews(release):
    stored = Path(__file__).parent / "pickles" / f"audit-{release}.issues"
    issues, annotators, estimate = pickle.loads(stored.read_bytes())
    assert issues.by_annotator()["accuracy"].to_dict() == annotators
    assert_allclose(issues.estimate_accuracy(issues.given_label), estimate)


def test_a_newer_format_is_refused():
    model = sk_bitempered.BiTemperedClassifier()
    state = model.__getstate__()
    with pytest.raises(ValueError, match="newer"):
        model.__setstate__(state | {"_format": state["_format"] + 1})


@pytest.mark.parametrize("make", ESTIMATORS, ids=name_of)
def test_pickles_hold_plain_data_under_a_public_name(make):
    X, y = make_data(n_rows=2000, n_features=50)
    stored = pickle.dumps(make().fit(pd.DataFrame(X), pd.Series(y)), protocol=2)
    names = {arg for op, arg, _ in pickletools.genops(stored) if op.name == "GLOBAL"}
    foreign = {
        n for n in names if not n.startswith(("numpy", "_codecs", "__builtin__"))
    }
    assert foreign == {f"{PUBLIC_PATHS[name_of(make)]} {name_of(make)}"}
    assert len(stored) < X.nbytes / 3
    assert np.isfinite(pickle.loads(stored).predict_proba(X)).all()
