"""Send the metadata of `fit` to the splitter and to the scorer."""

from typing import Any

from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.model_selection import GroupKFold
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    get_routing_for_object,
    process_routing,
)

from ._folds import is_count
from ._scorers import is_accuracy, make_scorer


def router_of(search: BaseEstimator, cv: Any, scoring: Any) -> MetadataRouter:
    """Return a search's own requests, with those of its `cv` and `scoring`."""
    router = MetadataRouter(owner=type(search).__name__).add_self_request(search)
    splitter = GroupKFold() if is_count(cv) else cv  # we take groups too
    router.add(
        splitter=splitter,
        method_mapping=MethodMapping().add(caller="fit", callee="split"),
    )
    if not is_accuracy(scoring):
        request = get_routing_for_object(make_scorer(scoring))
        if not isinstance(request.score.requests.get("sample_weight"), str):
            # The weights of the fit reach the scorer by `scorer_weights`.
            request.score.add_request(param="sample_weight", alias=False)
        to_score = MethodMapping().add(caller="fit", callee="score")
        router.add(scorer=request, method_mapping=to_score)
    return router


def route(
    search: BaseEstimator, params: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the metadata for the splitter, and those for the scorer."""
    if not (params and get_config()["enable_metadata_routing"]):
        return params, {}
    routed = process_routing(search, "fit", **params)
    return routed["splitter"]["split"], routed.get("scorer", {}).get("score", {})


def scorer_weights(scorer: Any, weight: Any) -> dict[str, Any]:
    """Return the rows' weights as a scorer's argument, unless it has declined them."""
    request = get_routing_for_object(scorer).score.requests.get("sample_weight")
    return (
        {"sample_weight": weight}
        if weight is not None and request in (None, True)
        else {}
    )
