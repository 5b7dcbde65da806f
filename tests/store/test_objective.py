import copy
import json
import pickle

import numpy as np
import pytest

from compsieve.store.errors import InputError
from compsieve.store.model.objective import Goal, Limit

VALUES = np.array([-3.0, -0.2, np.nan, 1.5, 2.0])


@pytest.mark.parametrize(
    ("goal", "best"), [("min", 0), ("MAX", 4), ("max-abs", 0), ("min-abs", 1), (1.4, 3), ("−2", 0), (0, 1)]
)
def test_each_goal_has_its_best_value(goal, best):
    assert Goal(goal).best(VALUES) == best


def test_a_target_has_one_spelling_that_survives_storage():
    goal = Goal("1.40")
    assert goal == Goal(np.float64(1.4)) == Goal(json.loads(json.dumps(goal)))
    assert pickle.loads(pickle.dumps(goal)).target == copy.deepcopy(goal).target == 1.4


@pytest.mark.parametrize("goal", ["best", "nan", "inf", "1,4", True, ""])
def test_other_goals_are_refused(goal):
    with pytest.raises(InputError, match="min-abs or a number"):
        Goal(goal)


def test_a_limit_includes_its_ends_and_may_be_open():
    assert Limit.parse("v", "-0.2:1.5").holds(VALUES).tolist() == [False, True, False, True, False]
    assert Limit.parse("v", ":0") == Limit.parse("v", (None, 0)) == Limit.parse("v", Limit.parse("v", ":0").ends)
    assert str(Limit.parse("v", "3:")) == "v at least 3"


@pytest.mark.parametrize("ends", ["", ":", "5", "a:b", "1:2:3", "2:1", "nan:1", 5, (None, None)])
def test_unclear_limits_are_refused(ends):
    with pytest.raises(InputError, match="limit"):
        Limit.parse("v", ends)
