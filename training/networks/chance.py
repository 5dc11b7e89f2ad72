"""Random numbers for a batch of scenes. Their first two axes are the scenes and the views."""

import torch
from torch import Tensor

VIEWS = 4  # the first; a recent one; and two that follow that closely


class Chance:
    """A draw is shared by a scene's views unless `views` is VIEWS."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.later, self.last_two = (torch.arange(VIEWS)[None, :, None] > i for i in (0, 1))
        self._nearness = self.uniform(0.05, 0.7, VIEWS) * self.last_two

    def normal(self, views: int = 1, *shape: int) -> Tensor:
        return torch.randn(self.count, views, *(shape or (1,)))

    def uniform(self, low: float, high: float, views: int = 1, *shape: int) -> Tensor:
        return torch.empty(self.count, views, *(shape or (1,))).uniform_(low, high)

    def happens(self, share: float | Tensor, views: int = 1, *shape: int) -> Tensor:
        return self.uniform(0, 1, views, *shape) < share

    def switch(self, share: float | Tensor, fickleness: float, *shape: int) -> Tensor:
        """A choice that the later views sometimes make afresh."""
        first, second = self.happens(share, 1, *shape), self.happens(share, 1, *shape)
        choice = torch.where(self.happens(fickleness, 1, *shape) & self.later, second, first)
        again = self.happens(fickleness / 3, VIEWS, *shape) & self.last_two
        return torch.where(again, self.happens(share, VIEWS, *shape), choice)

    def drift(self, sigma: float, *shape: int) -> Tensor:
        """No change in the first view, one in the second, and a little more in the last two."""
        more = (..., *[None] * (len(shape) - 1))
        far = self.normal(1, *shape) * self.later[more]
        return sigma * (far + self.normal(VIEWS, *shape) * self._nearness[more])

    def pick(self, weights: Tensor, views: int = 1, *shape: int) -> Tensor:
        """Indices, in proportion to `weights`."""
        sums = weights.double().cumsum(0)
        draws = self.uniform(0, 1, views, *shape).double() * sums[-1]
        return torch.searchsorted(sums, draws, right=True).clamp(max=len(sums) - 1)
