from shop import mean


def test_empty():
    assert mean([]) == 0
    assert mean([1, 3]) == 2
