"""A small batch, and the figures by which the tests of models compare two ways to run it."""

import numpy as np
import pytest
import torch

from selfqe.encoding.packing import hide, pack, to_device
from selfqe.segments import Segment

SEGMENTS = [
    Segment("Save the file.", "Speichern Sie die Datei."),
    Segment("Save the file.", "Speichern Sie die Datei!"),
    Segment("Save the new file.", "Speichern Sie die Datei."),
    Segment("", "Ja"),
    Segment("Close the window before you print.", "Schließen Sie vorher das Fenster."),
]


def packed_batch(encoder, segments=SEGMENTS, fill=False):
    return pack([encoder.encode(each) for each in segments], encoder.layout, fill=fill)


def masked_batch(encoder, segments=SEGMENTS, fill=False):
    packed = packed_batch(encoder, segments, fill)
    mask = np.arange(len(packed.translation.tokens)) % 3 == 0
    return hide(packed, mask, encoder.layout, fill=fill)


def loss_and_gradients(model, batch, autocast=None):
    model.zero_grad()
    device = next(model.parameters()).device
    with torch.autocast(device.type, autocast, enabled=autocast is not None):
        loss = model(to_device(batch, device)).sum() / (batch.labels >= 0).sum()
    loss.backward()
    gradients = [each.grad.flatten().cpu() for each in model.parameters() if each.requires_grad]
    return loss.item(), torch.cat(gradients)


def assert_close_in_16_bits(ours, theirs):
    assert ours[0] == pytest.approx(theirs[0], rel=0.02)
    assert (ours[1] - theirs[1]).norm() < 0.1 * theirs[1].norm()


def train_a_little(model, loss, steps=3):
    optimizer = torch.optim.Adam([each for each in model.parameters() if each.requires_grad], 0.02)
    for _ in range(steps):
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()
