"""The labels of logarithmic axes."""

import pytest

from compsieve.api.figures import style


def labels(low, high):
    figure = style.canvas()
    axes = style.axes(figure)
    style.logarithmic(axes)
    axes.set_ylim(low, high)
    figure.draw_without_rendering()
    shown = [label for label in axes.get_yticklabels(which="both") if low <= label.get_position()[1] <= high]
    return [label.get_text() for label in shown if label.get_text()]


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.7, 2, ["1", "1.5", "2"]),
        (0.3, 25, ["0.5", "1", "2", "5", "10", "20"]),
        (900, 21_000, ["1,000", "2,000", "5,000", "10,000", "20,000"]),
        (1e-9, 1e-8, ["1e-09", "2e-09", "5e-09", "1e-08"]),
    ],
)
def test_a_short_range_has_plain_numbers(low, high, expected):
    assert labels(low, high) == expected


def test_a_long_range_has_powers_of_ten():
    assert labels(0.5, 2_000) == [f"$\\mathdefault{{10^{{{power}}}}}$" for power in range(4)]
