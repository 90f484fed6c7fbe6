"""The OpenAPI document."""

import inspect
from functools import cache
from typing import Any

from ninja import NinjaAPI
from pydantic import TypeAdapter

from hivehub.api import routing
from hivehub.api.errors import Error

_REFUSAL = {
    "description": "Refused. The error says why, and what to do.",
    "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}},
}


@cache
def document(prefix: str) -> dict[str, Any]:
    api = NinjaAPI(title="HiveHub", version="1", description="Every route needs a personal API token.")
    for route in routing.all_routes():
        summary, _, more = inspect.cleandoc(route.handler.__doc__ or "").partition("\n")
        role = route.role.label.lower()
        routing.add(
            api,
            route,
            response={204 if route.returns is None else 200: route.returns},
            operation_id=route.handler.__name__,
            summary=summary.removesuffix("."),
            description=f"{more}\n\nNeeds the role {role}.".strip(),
            tags=[route.subject],
            openapi_extra={"x-role": role, "responses": {"4XX": _REFUSAL}},
        )
    spec = dict(api.get_openapi_schema(path_prefix=prefix))
    spec["components"]["schemas"]["Error"] = TypeAdapter(Error).json_schema()
    return spec
