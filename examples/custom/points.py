"""A skill that is no endpoint."""

from pydantic import BaseModel, Field

from skillgen_runtime import Result, SkillContext, SkillError, skill


class Member(BaseModel):
    customer_id: str = Field(pattern="^CUS-[0-9]{3}$", description="The customer's id.")


class Points(BaseModel):
    points: int


@skill(
    effect="read",
    owner="shop-team",
    examples=[
        ({"customer_id": "CUS-001"}, {"points": 106}),
        ({"customer_id": "CUS-999"}, SkillError("CUSTOMER_NOT_FOUND", "I could not find that customer.")),
    ],
)
def count_loyalty_points(member: Member, context: SkillContext) -> Points | Result:
    """Count loyalty points, one for each dollar. Use when a member asks how many points they have earned."""
    found = context.call("get_customer", {"customer_id": member.customer_id})
    return Points(points=found.data["total_spent_cents"] // 100) if found.status == "success" else found
