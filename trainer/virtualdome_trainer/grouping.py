"""Group-wise segmentation (Seeing Behind Things, II-B and III-C): the loss, and both ways of reading the logits.

Logits are (N, channels, H, W). GSS's channels are p, which group is visible, and then each group's q: its void, where
it has one, and its classes. DSS has one channel for each class id.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from virtualdome.classes import UNKNOWN, VOID


class Weights(NamedTuple):
    """The paper has one lambda for all three."""

    absent: float
    hidden: float
    hidden_background: float


class Grouping(nn.Module):
    def __init__(self, groups: Mapping[str, Sequence[str]], classes: Sequence[str], open_background: bool) -> None:
        """The first group is the background, which has a void only if it is open, as under a sky."""
        super().__init__()
        self.members = [
            [VOID] * (index > 0 or open_background) + [classes.index(name) for name in names]
            for index, names in enumerate(groups.values())
        ]
        self.sizes = [len(groups), *map(len, self.members)]
        group, places = torch.full((256,), UNKNOWN), torch.full((len(groups), 256), UNKNOWN)
        for index, ids in reversed(list(enumerate(self.members))):
            group[ids], places[index, ids] = index, torch.arange(len(ids))
        self.group, self.places = nn.Buffer(group, persistent=False), nn.Buffer(places, persistent=False)

    def pooled(self, outputs: Tensor) -> Tensor:
        """GSS's logits from its last convolution. A group is a union of unlike classes, which no linear function picks
        out well, so its logit in p also takes the soft maximum of its classes' logits."""
        p, *qs = outputs.split(self.sizes, dim=1)
        best = [q[:, min(index, 1) :].logsumexp(1) for index, q in enumerate(qs)]
        return torch.cat([p + torch.stack(best, 1), *qs], 1)

    def loss(self, logits: Tensor, visible: Tensor, layers: Tensor, weights: Weights) -> Tensor:
        """Equations 3 to 5 at each (N, H, W) pixel: CE(p) + sum over groups of w CE(q), where w is 1 if the group is
        visible, and otherwise lambda. What is unknown adds nothing."""
        p, *qs = logits.split(self.sizes, dim=1)
        shown = self.group[visible]
        total = entropy(p, shown)
        for index, (q, layer) in enumerate(zip(qs, layers.unbind(1))):
            unseen = torch.where(layer == VOID, weights.absent, weights.hidden if index else weights.hidden_background)
            total = total + torch.where(shown == index, 1.0, unseen) * entropy(q, self.places[index][layer])
        return total

    def read_grouped(self, logits: Tensor) -> tuple[Tensor, Tensor]:
        """GSS's visible (N, H, W) and present (N, groups, H, W) labels. Equations 11 and 12: the visible group is
        p's best, and the visible class is that group's best but for void."""
        p, *qs = logits.split(self.sizes, dim=1)
        present = [_best(q, ids) for q, ids in zip(qs, self.members)]
        solid = [present[0], *(_best(q[:, 1:], ids[1:]) for q, ids in zip(qs[1:], self.members[1:]))]
        return torch.stack(solid, 1).gather(1, p.max(1, keepdim=True).indices)[:, 0], torch.stack(present, 1)

    def read_direct(self, logits: Tensor) -> tuple[Tensor, Tensor]:
        """The same of DSS. Equation 10: a group's classes compete with the background's, whose win means void."""
        behind = self.members[0]
        present = [_best(logits[:, behind], behind)]
        rival = logits[:, behind].amax(1, keepdim=True)
        present += [_best(torch.cat([rival, logits[:, ids[1:]]], 1), ids) for ids in self.members[1:]]
        every = behind + [own for ids in self.members[1:] for own in ids[1:]]
        return _best(logits[:, every], every), torch.stack(present, 1)


def entropy(logits: Tensor, truth: Tensor) -> Tensor:
    """The cross-entropy at each pixel; 0 where its truth is unknown."""
    return functional.cross_entropy(logits, truth, ignore_index=UNKNOWN, reduction="none")


def _best(logits: Tensor, ids: list[int]) -> Tensor:
    return torch.tensor(ids, dtype=torch.uint8, device=logits.device)[logits.max(1).indices]
