from shop import cheapest


def test_lowest():
    assert cheapest([2, 1]) == 1
