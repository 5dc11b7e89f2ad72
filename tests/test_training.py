"""The networks' training runs from packs to weights that the tracker reads as PyTorch does."""

import cv2
import numpy as np
import pytest

from tracker.tracking.sparse.networks import network as runtime

torch = pytest.importorskip("torch", reason="training needs PyTorch")

from training.networks import model, packs, train  # noqa: E402


def photograph(rng):
    picture = cv2.resize(rng.integers(0, 256, (12, 12, 3), np.uint8), (96, 96))
    mask = cv2.circle(np.zeros((64, 64), np.uint8), (32, 32), 32, 255, -1)
    record = (30, 26, 36, 44), packs.Kind.MASKED, "unknown", -1, False
    return packs.Entry(packs.compressed(picture, 1)[0], [(record, mask)])


def test_trained_weights_give_the_same_answers_in_numba(tmp_path, monkeypatch):
    rng, checkpoint, weights = np.random.default_rng(0), tmp_path / "a.pt", tmp_path / "out/a.npz"
    packs.packed(photograph(rng) for _ in range(40)).save(tmp_path / "salient.npz")
    weights.parent.mkdir()
    monkeypatch.setattr(train, "PLANNED", 2)
    monkeypatch.setattr(train, "SCENES", 2)
    monkeypatch.setattr(model, "NORM_MOMENTUM", 1.0)
    arguments = ["train", tmp_path, checkpoint, weights, "--seconds", "1"]
    monkeypatch.setattr("sys.argv", list(map(str, arguments)))
    with torch.compiler.set_stance("force_eager"):
        train.main()

    network = model.Network().eval()
    network.load_state_dict(torch.load(checkpoint)["network"])
    pictures = [packs.load(tmp_path / "salient.npz").picture(index) for index in range(3)]
    box, edges = (36, 28, 28, 40), torch.tensor([[-0.375, -0.625, 0.5, 0.625]] * 3)
    with torch.no_grad():
        inputs = model.as_input(torch.tensor(np.array(pictures)).float())
        cells = network.encode(inputs, torch.zeros(3))
        first, recent, _ = network.template(cells, edges).split(1)
        expected = network.match(cells[2:], first, recent)
        descriptor = network.descriptor(cells, edges[:, None])[2, 0]

    views = [runtime.encode(weights, picture, (32, 32, 32, 32)) for picture in pictures]
    first, recent = (runtime.template(weights, view, box) for view in views[:2])
    found = runtime._match(runtime.stored.read(weights), views[2], first, recent)
    for ours, theirs in zip(found, expected, strict=True):
        theirs = theirs[0].numpy()
        assert np.std(ours.reshape(theirs.shape) - theirs) < 0.2 * np.std(theirs - theirs.mean(0))
    assert runtime.describe(weights, views[2], box) @ descriptor.numpy() > 0.99
