import torch

from ada_gui.vision.lift.network import Lift
from ada_gui.vision.lift.objective import Truth, patch_loss


def test_a_small_object_pulls_on_its_patches_as_hard_as_a_large_one():
    torch.manual_seed(0)
    maps = Lift(8, 1)(torch.zeros(1, 12, 24, 8), torch.tensor([[24.0, 12]]))
    log_reach = torch.full((1, 12 * 24, 4), 1.2, requires_grad=True)
    maps = maps._replace(boxes=maps.centres + torch.tensor([-1, -1, 1, 1]) * log_reach.exp())
    boxes = torch.tensor([[[2.0, 2, 10, 10], [17.2, 5.2, 18.8, 6.8]]])
    targets = torch.ones(1, 2, dtype=torch.bool)
    patch_loss(
        maps, Truth(boxes, torch.zeros(1, 2, dtype=torch.long), targets, ~targets, torch.tensor([[False]]))
    ).backward()
    large, small = (half.abs().sum() for half in log_reach.grad.view(12, 24, 4).split(12, dim=1))
    assert 0.5 < small / large < 2
