import pytest

from compsieve.store.errors import InputError
from compsieve.store.reading import Upload
from compsieve.store.reading.prices import read_prices


def prices_in(text):
    prices, _ = read_prices(Upload("prices.csv", text.encode()))
    return prices


@pytest.mark.parametrize(
    "text",
    [
        "element,price,unit\nPt,950,USD/ozt\nNi,16000,USD/t\n",
        "element,price,Price unit\nPt,30,$/g\nNi,16,$/kg\n",
        "element,price,currency\nPt,30000,USD\nNi,2400,JPY\n",
    ],
)
def test_prices_in_several_units_are_refused(text):
    with pytest.raises(InputError, match="one currency and one unit"):
        prices_in(text)


def test_a_column_with_one_unit_is_taken_for_the_prices_unit():
    assert prices_in("element,price,unit\nPt,30000,USD/kg\nNi,16,usd / kg\nAg,,USD/g\n") == {"Pt": 30000, "Ni": 16}
    per_mole = prices_in("element,price,unit\nPt,195.084,USD/mol\nNi,58.693,USD/mol\n")
    assert per_mole == pytest.approx({"Pt": 1000, "Ni": 1000}, rel=1e-4)


def test_an_empty_price_under_an_elements_header_is_skipped():
    assert prices_in("Pt,Ag,Ni\n30000,,16\n") == {"Pt": 30000, "Ni": 16}
