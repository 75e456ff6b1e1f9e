"""The bi-tempered loss for PyTorch. This needs the `torch` extra."""

from typing import Any

from ._extras import needs_extra
from ._validation import check_number, check_t1, check_t2
from .loss._formulas import expected_loss_and_gradient, loss_and_gradient
from .loss._library import Library
from .loss._unrolled import UnrolledSoftmax, times_jacobian

with needs_extra("torch"):
    import torch
    from torch import Tensor
    from torch.nn.functional import nll_loss

__all__ = [
    "BiTemperedLoss",
    "bi_tempered_loss",
    "binary_bi_tempered_loss",
    "tempered_softmax",
]

# With fewer classes, a copy that lays each class out in one run saves up to a third of
# the instructions: PyTorch vectorises along the contiguous axis.
_FEW_CLASSES = 32


class BiTemperedLoss(torch.nn.Module):
    """The bi-tempered logistic loss, in place of :class:`torch.nn.CrossEntropyLoss`.

    It takes the same input, and at ``t1 = t2 = 1`` it is that loss. Logits of ``-inf``
    mask a class. Half-precision logits are computed in float32, and give a float32
    loss. Second derivatives raise an error.

    Parameters
    ----------
    t1 : float
        From 0 to 1. Below 1 the loss is bounded.
    t2 : float
        From 1 to 10. Above 1 the softmax has a heavy tail.
    weight : Tensor of shape (n_classes,), default=None
        A weight for each class.
    ignore_index : int, default=-100
        Rows with this class index add nothing to the loss or the gradient.
    reduction : {"mean", "sum", "none"}, default="mean"
        For class indices, the mean divides by the rows' total weight.
    label_smoothing : float, default=0.0
        The share of each label, from 0 to 1, that is spread evenly over all classes,
        its own included.

    Examples
    --------
    >>> import torch
    >>> from sk_bitempered.torch import BiTemperedLoss
    >>> logits = torch.tensor([[0.0, -5.0], [0.0, -50.0]])
    >>> BiTemperedLoss(0.5, 1.5, reduction="none")(logits, torch.tensor([1, 1]))
    tensor([1.3723, 1.9216])
    """

    weight: Tensor | None

    def __init__(
        self,
        t1: float,
        t2: float,
        *,
        weight: Tensor | None = None,
        ignore_index: int = -100,
        reduction: str = "mean",
        label_smoothing: float = 0.0,
    ) -> None:
        super().__init__()
        self.t1, self.t2 = check_t1(t1), check_t2(t2)
        self.register_buffer("weight", weight)
        self.ignore_index = ignore_index
        self.reduction = _check_reduction(reduction)
        self.label_smoothing = _check_smoothing(label_smoothing)

    def forward(self, input: Tensor, target: Tensor) -> Tensor:
        """Compute :func:`bi_tempered_loss` with these settings."""
        return bi_tempered_loss(
            input,
            target,
            self.t1,
            self.t2,
            weight=self.weight,
            ignore_index=self.ignore_index,
            reduction=self.reduction,
            label_smoothing=self.label_smoothing,
        )

    def extra_repr(self) -> str:
        """Show the temperatures."""
        return f"t1={self.t1}, t2={self.t2}"


def bi_tempered_loss(
    input: Tensor,
    target: Tensor,
    t1: float,
    t2: float,
    *,
    weight: Tensor | None = None,
    ignore_index: int = -100,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """Compute the loss, in place of :func:`torch.nn.functional.cross_entropy`.

    Parameters
    ----------
    input : Tensor of shape (n_rows, n_classes, ...) or (n_classes,)
        Logits.
    target : Tensor
        Class indices, in the shape of `input` without its class axis; or probabilities,
        in the shape of `input`. These give the expected loss over the classes.
    t1, t2, weight, ignore_index, reduction, label_smoothing
        As for :class:`BiTemperedLoss`.

    Returns
    -------
    Tensor
        One number; or with ``reduction="none"``, one for each class index.

    Examples
    --------
    >>> import torch
    >>> from sk_bitempered.torch import bi_tempered_loss
    >>> logits = torch.zeros(1, 2, requires_grad=True)
    >>> bi_tempered_loss(logits, torch.tensor([1]), 1, 1).backward()
    >>> logits.grad
    tensor([[ 0.5000, -0.5000]])
    """
    t1, t2, reduction = check_t1(t1), check_t2(t2), _check_reduction(reduction)
    smoothing, logits = _check_smoothing(label_smoothing), _as_floats(input)
    axis = min(logits.ndim - 1, 1)
    n_classes = logits.shape[axis]
    if weight is not None:
        if weight.shape != (n_classes,):
            raise ValueError(
                f"weight must have one entry for each of the {n_classes} classes, "
                f"got shape {tuple(weight.shape)}."
            )
        weight = weight.to(logits.dtype)

    if target.shape == logits.shape and target.is_floating_point():
        y = _shares(target.to(logits.dtype), axis, smoothing, weight)
        return _reduce(_losses(logits, y, axis, t1, t2), reduction)

    # PyTorch checks the indices, and gives each row's weight: 0 if it is ignored.
    minus_ones = logits.new_full((), -1).expand(logits.shape)
    row_weight = nll_loss(
        minus_ones, target, weight, ignore_index=ignore_index, reduction="none"
    )
    is_ignored = target.long() == ignore_index  # in uint8, -100 would be class 156
    y = target.long().masked_fill(is_ignored, 0).unsqueeze(axis)
    if smoothing:
        y = _shares(
            torch.zeros_like(logits).scatter(axis, y, 1), axis, smoothing, weight
        )
    losses = _losses(logits, y, axis, t1, t2)
    if weight is not None and not smoothing:
        losses = losses * row_weight
    losses = losses.masked_fill(is_ignored, 0)
    if reduction == "mean":
        return losses.sum() / row_weight.sum()
    return _reduce(losses, reduction)


def binary_bi_tempered_loss(
    input: Tensor,
    target: Tensor,
    t1: float,
    t2: float,
    *,
    weight: Tensor | None = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
) -> Tensor:
    """Compute the loss of two classes with the logits ``(0, input)``.

    It stands in for :func:`torch.nn.functional.binary_cross_entropy_with_logits`.

    Parameters
    ----------
    input : Tensor
        Logits of the positive class, in any shape.
    target : Tensor
        Labels 0 and 1, or probabilities of the positive class, in the same shape.
    t1, t2, reduction
        As for :class:`BiTemperedLoss`.
    weight : Tensor, default=None
        Weights of the entries, which broadcast to their shape.
    pos_weight : Tensor, default=None
        Weights of the positive class, which broadcast likewise.

    Returns
    -------
    Tensor
        One number; or with ``reduction="none"``, one for each logit.

    Examples
    --------
    >>> import torch
    >>> from sk_bitempered.torch import binary_bi_tempered_loss
    >>> binary_bi_tempered_loss(torch.tensor([-5.0]), torch.tensor([1.0]), 0.5, 1.5)
    tensor(1.3723)
    """
    t1, t2, reduction = check_t1(t1), check_t2(t2), _check_reduction(reduction)
    if target.shape != input.shape:
        raise ValueError(
            f"target must have the shape of input, {tuple(input.shape)}; "
            f"got {tuple(target.shape)}."
        )
    # With the larger logit at 0, an infinite one masks the other class.
    is_positive = input > 0
    pair = [torch.where(is_positive, -input, 0), input.masked_fill(is_positive, 0)]
    logits = _as_floats(torch.stack(pair))
    y = target.to(logits.dtype)
    y = torch.stack([1 - y, y if pos_weight is None else y * pos_weight])
    losses = _losses(logits, y, 0, t1, t2)
    return _reduce(losses if weight is None else losses * weight, reduction)


def tempered_softmax(input: Tensor, t: float, dim: int = -1) -> Tensor:
    """Compute the probabilities that a network trained at ``t2 = t`` stands for.

    Parameters
    ----------
    input : Tensor
        Logits. Those of ``-inf`` get probability 0.
    t : float
        From 1 to 10. At 1 this is :func:`torch.softmax`.
    dim : int, default=-1
        The class axis.

    Returns
    -------
    Tensor
        Probabilities in the shape of `input`, in float32 or float64. They can be
        differentiated any number of times.

    Examples
    --------
    >>> import torch
    >>> from sk_bitempered.torch import tempered_softmax
    >>> tempered_softmax(torch.tensor([4.0, -3.0, -6.0]), 4)
    tensor([0.4124, 0.3050, 0.2827])
    """
    logits = _as_floats(input).movedim(dim, 0)
    softmax = _Softmax if torch.compiler.is_compiling() else _ForwardModeSoftmax
    return softmax.apply(logits, check_t2(t, "t")).movedim(0, dim).contiguous()


# Blocks have their classes first, and results by row keep that axis.
_TORCH = Library(
    torch,
    total=lambda block: block.sum(0, keepdim=True),
    largest=lambda block: block.amax(0, keepdim=True),
    at_least=torch.clamp_min,
    at_labels=lambda block, labels: block.gather(0, labels),
    subtract_at_labels=lambda block, labels, x: block.scatter_add_(0, labels, -x),
)


def _softmax_of(block: Tensor, t: float) -> UnrolledSoftmax:
    n_classes = block.shape[0]
    if n_classes < _FEW_CLASSES:
        block = block.contiguous()
    return UnrolledSoftmax(block, n_classes, t, _TORCH)


def _losses(logits: Tensor, y: Tensor, axis: int, t1: float, t2: float) -> Tensor:
    """Return each row's loss; `y` has a class axis, of length 1 for indices."""
    return _Loss.apply(logits, y, axis, t1, t2)[0].squeeze(0)


class _Loss(torch.autograd.Function):
    """The loss, with its analytic gradients.

    They are outputs too, so that autograd reports an attempt to differentiate them.
    """

    generate_vmap_rule = True

    @staticmethod
    def forward(logits: Tensor, y: Tensor, axis: int, t1: float, t2: float) -> Any:
        p, y = _softmax_of(logits.movedim(axis, 0), t2), y.movedim(axis, 0)
        formula = (
            expected_loss_and_gradient if y.is_floating_point() else loss_and_gradient
        )
        return formula(p, y, t1)

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.set_materialize_grads(False)
        ctx.axis = inputs[2]
        ctx.save_for_backward(*output[1 : 3 if inputs[1].requires_grad else 2])

    @staticmethod
    def backward(ctx: Any, upstream: Tensor | None, *d_gradients: Any) -> Any:
        # The compiler passes zeros for unused outputs, and has its own refusal.
        if (
            any(g is not None for g in d_gradients)
            and not torch.compiler.is_compiling()
        ):
            raise NotImplementedError(
                "The bi-tempered loss has no second derivative in PyTorch."
            )
        found: list[Tensor | None] = [None] * 5
        if upstream is not None:
            for i, gradient in enumerate(ctx.saved_tensors):
                found[i] = (gradient * upstream).movedim(0, ctx.axis)
        return tuple(found)


class _Softmax(torch.autograd.Function):
    """The tempered softmax along the first axis."""

    generate_vmap_rule = True

    @staticmethod
    def forward(logits: Tensor, t: float) -> Tensor:
        return _softmax_of(logits, t).probabilities()

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Tensor) -> None:
        ctx.t = inputs[1]
        ctx.save_for_backward(output)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None]:
        return times_jacobian(ctx.saved_tensors[0], upstream, ctx.t, _TORCH), None


class _ForwardModeSoftmax(_Softmax):
    """The same with forward derivatives, which the compiler cannot trace."""

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Tensor) -> None:
        _Softmax.setup_context(ctx, inputs, output)
        ctx.save_for_forward(output)

    @staticmethod
    def jvp(ctx: Any, tangent: Tensor, _: None) -> Tensor:
        return _Softmax.backward(ctx, tangent)[0]  # the Jacobian is symmetric


def _shares(y: Tensor, axis: int, smoothing: float, weight: Tensor | None) -> Tensor:
    """Return what each class's loss counts for, after smoothing and weights."""
    if smoothing:
        y = (1 - smoothing) * y + smoothing / y.shape[axis]
    return y if weight is None else (y.movedim(axis, -1) * weight).movedim(-1, axis)


def _reduce(losses: Tensor, reduction: str) -> Tensor:
    if reduction == "none":
        return losses
    return losses.mean() if reduction == "mean" else losses.sum()


def _as_floats(logits: Tensor) -> Tensor:
    if not logits.is_floating_point():
        raise TypeError(f"input must hold floating-point logits, got {logits.dtype}.")
    if logits.ndim == 0:
        raise ValueError("input needs an axis of classes, got a single number.")
    return logits if logits.dtype == torch.float64 else logits.float()


def _check_reduction(reduction: str) -> str:
    if reduction not in ("mean", "sum", "none"):
        raise ValueError(
            f"reduction must be 'mean', 'sum' or 'none', got {reduction!r}."
        )
    return reduction


def _check_smoothing(label_smoothing: float) -> float:
    return check_number(label_smoothing, "label_smoothing", 0, 1, "[]")
