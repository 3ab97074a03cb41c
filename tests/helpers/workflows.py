"""A workflow over the shop's skills."""

from pydantic import BaseModel

from skillgen_runtime import workflow

ORDER = {"order_id": "ORD-1001"}
SHIP = ORDER | {"carrier": "postal"}


class Nothing(BaseModel):
    pass


class Found(BaseModel):
    found: object = None


def made_of(*steps, outputs=lambda known: {}):
    return workflow(
        name="job", description="Do it.", input_model=Nothing, output_model=Found, steps=steps, outputs=outputs
    )
