"""A worker's mirror answers as the driver's clone does."""

import pytest

from reviewproof.engine.cluster.mirror import Mirror, origin_of, pack
from reviewproof.git import Checkout, Clone


def mirrored(case, clone, folder, packed):
    origin = origin_of(case, clone)
    mirror = Mirror(folder / "clones", origin)
    files = pack(clone, origin, mirror.held())
    packed.extend(int.from_bytes(files[name][8:12]) for name in files if name.endswith(".pack"))
    mirror.add(files)
    return mirror


@pytest.mark.parametrize("option", ["--no-local", "--depth=2", "--filter=blob:none"])
def test_whole_shallow_and_partial_clones(shop, tmp_path, option):
    shop.repo.git("tag", "v1.2", shop.head)
    shop.repo.git("config", "uploadpack.allowFilter", "true")
    shop.repo.git("clone", "-q", option, shop.repo.path.as_uri(), tmp_path / "clone")
    clone = Clone(tmp_path / "clone")
    mirror = mirrored(shop.bench.case(shop.id), clone, tmp_path, [])

    def answers(source, cache):
        checkout = Checkout(source, "acme/shop", shop.head, shop.base, tmp_path / cache)
        history = Clone(checkout.layers(history=True)[1])
        return (
            checkout.base,
            {path.name: path.read_bytes() for path in checkout.tree.iterdir()},
            history.commit(f"{shop.head}^"),
            source.patch(shop.head, shop.final),
            source.describe(shop.head),
        )

    assert answers(mirror, "theirs") == answers(clone, "ours")
    assert mirror.describe(shop.head) == "v1.2"


def test_only_what_the_worker_lacks_is_sent(shop, tmp_path):
    case, clone, packed = shop.bench.case(shop.id), Clone(shop.repo.path), []
    later = case.model_copy(update={"final": shop.repo.commit({"new.txt": "new"})})
    assert mirrored(case, clone, tmp_path, packed).commit(later.final) is None
    mirrored(case, clone, tmp_path, packed)
    assert mirrored(later, clone, tmp_path, packed).read(later.final, "new.txt") == b"new"
    assert packed == [10, 3]  # objects: a commit, a tree and the changed files for each commit
