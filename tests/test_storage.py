import pickle

import pytest
import sklearn
from sklearn.exceptions import InconsistentVersionWarning
from support import ESTIMATORS, name_of


@pytest.mark.parametrize("make", ESTIMATORS, ids=name_of)
def test_another_version_of_scikit_learn_gets_its_warning(make, monkeypatch):
    stored, version = pickle.dumps(make()), sklearn.__version__
    assert vars(pickle.loads(stored)) == vars(make())
    monkeypatch.setattr(sklearn, "__version__", "99.0")
    with pytest.warns(InconsistentVersionWarning, match=name_of(make)) as caught:
        assert vars(pickle.loads(stored)) == vars(make())
    assert [w.message.original_sklearn_version for w in caught] == [version]
