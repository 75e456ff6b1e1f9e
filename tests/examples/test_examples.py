import annotators
import grid_search
import label_audit
import penguins
import pytest
import review_loop


def test_the_penguin_figures(tmp_path, capsys):
    penguins.main(tmp_path)
    printed = capsys.readouterr().out
    for expected in [
        "333 birds, 68 of them Chinstrap",
        "Intercept 18.791443, coefficients -0.357017 and 1.113318",
        "Boundary y = -16.878767 + 0.320678 x",
        "Accuracy 0.9550, sensitivity 0.8824, specificity 0.9736",
        "score -4.897, logistic loss 4.904, bi-tempered loss 1.363",
        "score 0.202, logistic loss 0.799, bi-tempered loss 0.443",
        "slope 0.321, 60 Chinstraps",
        "logistic: accuracy 0.943, slope 0.356, 54 Chinstraps",
        "bi-tempered: accuracy 0.952, slope 0.317, 59 Chinstraps",
        "LogisticRegression() finds 90",
        "BiTemperedClassifier() finds 116",
        "With 35 mislabelled: 68, 85 and, when corrected, 116",
    ]:
        assert expected in printed
    assert len(list(tmp_path.glob("*.png"))) == 4


@pytest.mark.parametrize(
    ("example", "name"),
    [
        (annotators, "consensus"),
        (grid_search, "searched"),
        (label_audit, "CorrectedClassifier"),
        (review_loop, "in the end"),
    ],
)
def test_the_other_examples_learn_despite_their_labels(example, name, tmp_path, capsys):
    example.main(tmp_path)
    accuracy = capsys.readouterr().out.partition(f"{name}: ")[2].split()[0]
    assert float(accuracy) > (0.92 if example is review_loop else 0.93)
    assert (tmp_path / f"{example.__name__}.png").exists()
