from functools import partial

import pytest

torch = pytest.importorskip("torch")

from torch.autograd import grad, gradcheck, gradgradcheck  # noqa: E402
from torch.nn import functional  # noqa: E402
from torch.testing import assert_close  # noqa: E402

from sk_bitempered.torch import (  # noqa: E402
    BiTemperedLoss,
    bi_tempered_loss,
    binary_bi_tempered_loss,
    tempered_softmax,
)

LOSS = BiTemperedLoss(0.7, 1.3)


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def batch(*shape, dtype=torch.float64):
    axis = min(len(shape) - 1, 1)
    y = torch.randint(shape[axis], shape[:axis] + shape[axis + 1 :])
    return torch.randn(shape, dtype=dtype).requires_grad_(), y


def value_and_gradient(loss, logits, *others):
    value = loss(logits, *others)
    upstream = torch.linspace(1, 2, value.numel()).reshape(value.shape)
    return value, grad((value * upstream).sum(), logits)[0]


@pytest.mark.parametrize(
    "shape", [(4,), (4, 4), (5, 40), (3, 4, 2), (2, 4, 3, 4), (0, 4)]
)
@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
@pytest.mark.parametrize("smoothing", [0, 0.2, 1])
def test_at_temperature_one_it_is_cross_entropy(shape, reduction, smoothing):
    logits, y = batch(*shape)
    axis = min(len(shape) - 1, 1)
    soft = torch.rand_like(logits).softmax(axis)
    for weight in None, torch.rand(shape[axis], dtype=logits.dtype):
        options = {
            "weight": weight,
            "reduction": reduction,
            "label_smoothing": smoothing,
        }
        for target, ignored in (
            (y, -100),
            (y, 1),
            (y * (y != 2) - 100 * (y == 2), -100),
            (soft, -100),
        ):
            options["ignore_index"] = ignored
            assert_close(
                value_and_gradient(BiTemperedLoss(1, 1, **options), logits, target),
                value_and_gradient(
                    torch.nn.CrossEntropyLoss(**options), logits, target
                ),
                equal_nan=True,
            )


@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_a_batch_that_is_all_ignored_has_a_mean_of_nan_and_no_gradient(smoothing):
    loss = BiTemperedLoss(0.7, 1.3, label_smoothing=smoothing, weight=torch.ones(3))
    value, gradient = value_and_gradient(loss, batch(2, 3)[0], torch.full((2,), -100))
    assert value.isnan()
    assert (gradient == 0).all()


def test_an_ignored_row_may_mask_any_class():
    logits = torch.tensor([[-torch.inf, 0, 1], [0, 1, 2]], requires_grad=True)
    loss, y = BiTemperedLoss(1, 1.3), torch.tensor([-100, 1])
    value, gradient = value_and_gradient(loss, logits, y)
    assert_close(value, loss(logits[1:], y[1:]))
    assert (gradient[0] == 0).all()


@pytest.mark.parametrize("y", [[0, 3], [0, -1], [0], [[0, 1]], [0.0, 1.0]])
def test_bad_targets_get_pytorch_s_errors(y):
    logits, y = torch.zeros(2, 3), torch.tensor(y)
    with pytest.raises((IndexError, ValueError, RuntimeError)) as expected:
        functional.cross_entropy(logits, y)
    with pytest.raises(expected.type) as found:
        LOSS(logits, y)
    assert str(found.value) == str(expected.value)


def test_other_bad_input_is_named():
    logits, y = batch(2, 3)
    for call, message in [
        (lambda: BiTemperedLoss(1, 1, reduction="avg"), "reduction"),
        (lambda: BiTemperedLoss(1, 1, label_smoothing=1.5), "label_smoothing"),
        (lambda: BiTemperedLoss(1, 1, weight=torch.ones(1))(logits, logits), "weight"),
        (lambda: LOSS(y, y), "floating-point"),
        (lambda: binary_bi_tempered_loss(logits, y, 1, 1), "shape"),
        (lambda: tempered_softmax(logits, 0.5), "t must"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            call()


@pytest.mark.parametrize(("t1", "t2"), [(1, 1), (0.5, 1), (0.7, 1.3), (0.2, 4)])
def test_gradcheck(t1, t2):
    logits, y = batch(2, 3, 2)
    loss = BiTemperedLoss(t1, t2, weight=torch.rand(3), reduction="none")
    assert gradcheck(loss, (logits, y))
    assert gradcheck(loss, (logits, torch.rand_like(logits).requires_grad_()))
    binary = partial(binary_bi_tempered_loss, t1=t1, t2=t2)
    scores = torch.tensor([-1, 0, 2], dtype=torch.float64, requires_grad=True)
    assert gradcheck(binary, (scores, torch.rand_like(scores).requires_grad_()))
    assert gradcheck(tempered_softmax, (logits, t2, 1))
    assert gradgradcheck(tempered_softmax, (logits, t2, 1))


def test_second_derivatives_are_refused_also_behind_a_layer():
    (X, y), layer = batch(4, 3), torch.nn.Linear(3, 3).double()
    (slopes,) = grad(LOSS(layer(X), y), X, create_graph=True)
    with pytest.raises(NotImplementedError, match="second derivative"):
        slopes.square().sum().backward()
    with pytest.raises(NotImplementedError, match="second derivative"):
        torch.func.jacrev(torch.func.grad(LOSS))(X, y)


def test_gradients_by_row_through_torch_func():
    logits, y = batch(5, 3)
    by_row = torch.func.vmap(torch.func.grad(LOSS))(logits, y)
    assert_close(by_row, 5 * value_and_gradient(LOSS, logits, y)[1])


def test_one_logit_for_two_classes():
    scores, y = batch(5, 2)[0], torch.rand(5, 2, dtype=torch.float64)
    weight, pos_weight = torch.rand(2, 2, dtype=torch.float64)
    options = {"weight": weight, "pos_weight": pos_weight, "reduction": "none"}
    ours = partial(binary_bi_tempered_loss, t1=1, t2=1, **options)
    theirs = partial(functional.binary_cross_entropy_with_logits, **options)
    assert_close(*(value_and_gradient(f, scores, y) for f in (ours, theirs)))
    pairs = torch.stack([0 * scores, scores], dim=1)
    assert_close(
        binary_bi_tempered_loss(scores, y > 0.5, 0.7, 1.3), LOSS(pairs, 1 * (y > 0.5))
    )
    certain = torch.tensor([torch.inf, -torch.inf])
    assert binary_bi_tempered_loss(certain, certain > 0, 1, 1.3) == 0


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("autocast", [False, True])
def test_half_precision_is_computed_in_float32(dtype, autocast):
    logits, y = batch(4, 300, dtype=dtype)
    value, gradient = value_and_gradient(LOSS, logits.float(), y)
    p = tempered_softmax(logits.float(), 1.3)
    with torch.autocast("cpu", dtype, enabled=autocast):
        found = *value_and_gradient(LOSS, logits, y), tempered_softmax(logits, 1.3)
    assert_close(found, (value, gradient.to(dtype), p), rtol=0, atol=0)


@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_no_value_is_read_and_one_large_tensor_is_kept(smoothing):
    logits = torch.empty(8, 100, device="meta", requires_grad=True)
    loss = BiTemperedLoss(0.7, 1.3, weight=torch.ones(100), label_smoothing=smoothing)
    for y in torch.empty(8, dtype=torch.long, device="meta"), logits.detach():
        kept = []
        with torch.autograd.graph.saved_tensors_hooks(
            lambda tensor, kept=kept: kept.append(tensor.numel()) or tensor, lambda t: t
        ):
            value = loss.to("meta")(logits, y)
        assert [size for size in kept if size > 8] == [800]
        assert grad(value, logits)[0].is_meta
    assert grad(tempered_softmax(logits, 2).sum(), logits)[0].is_meta


@pytest.mark.filterwarnings("ignore::DeprecationWarning:torch")
def test_it_compiles_whole_as_shapes_and_temperatures_change():
    def both(logits, y, t1, t2):
        extra = tempered_softmax(logits, t2)[0, 0]
        return bi_tempered_loss(logits, y, t1, t2) + extra

    compiled = torch.compile(both, fullgraph=True, backend="aot_eager")
    for shape, t1, t2 in ((4, 3), 0.8, 1.2), ((6, 50), 0.5, 1.37), ((6, 70), 1.0, 1.0):
        logits, y = batch(*shape)
        assert_close(
            *(value_and_gradient(f, logits, y, t1, t2) for f in (compiled, both))
        )


def test_no_uint8_class_is_taken_for_the_ignored_index():
    logits, y = torch.randn(3, 200), torch.tensor([156, 1, 2], dtype=torch.uint8)
    assert_close(bi_tempered_loss(logits, y, 1, 1), functional.cross_entropy(logits, y))


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
def test_the_softmax_has_forward_derivatives():
    logits = torch.arange(3.0, dtype=torch.float64)

    def first(x):
        return tempered_softmax(x, 1.5)[0]

    expected = torch.autograd.functional.hessian(first, logits)
    assert_close(torch.func.hessian(first)(logits), expected)
