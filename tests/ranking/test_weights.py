import numpy as np
import pytest

from basecoat.ranking import weights
from benchmarks import fit


def test_one_candidate_and_many_get_the_same_sums():
    table = {"a": 2, "b": -1, "unused": 9}
    assert weights.totals(table, {"b": [1, 0], "a": [3, 0.5]}) == [weights.total(table, {"a": 3, "b": 1}), 1] == [5, 1]


@pytest.mark.parametrize("objective", [fit.ranking_loss, fit.answer_loss])
def test_fitting_finds_the_feature_that_matters(objective):
    chance = np.random.default_rng(0)
    examples = []
    for features in chance.normal(size=(300, 4, 2)):
        if objective is fit.ranking_loss:
            right = features[:, 0] == features[:, 0].max()
        else:
            features, right = features[:1], features[:1, 0] > 0
        examples.append(fit.Example("part", 0, features, right, 1))
    telling, noise = fit.fit(objective, fit.Batch(examples, [0, 1]), 1e-3)
    assert telling > 5 * abs(noise)


def test_writing_a_table_changes_only_its_numbers(tmp_path, monkeypatch):
    path = tmp_path / "weights.py"
    path.write_text('\nA = {\n    "x": 1.0,  # kept\n}\n\nB = {\n    "x": 1.0,\n}\n')
    monkeypatch.setattr(weights, "__file__", str(path))
    fit.write("A", {"x": -2.5})
    assert path.read_text() == '\nA = {\n    "x": -2.5,  # kept\n}\n\nB = {\n    "x": 1.0,\n}\n'
