format: 1
scenarios:
  return_reason:
    instructions: >-
      The content is a customer's reason for a return. It is valid when the goods are faulty, damaged or not what
      was ordered, and the return comes within 30 days.
    labels:
      too_late: More than 30 days have passed.
      own_damage: The customer caused the damage.
    examples:
      - content: The mug came cracked this morning.
        verdict: valid
        reason: It arrived damaged, today.
        quotes: [came cracked]
      - content: I sat on the sunglasses.
        verdict: invalid
        invalid_type: own_damage
        reason: The customer broke them.
        quotes: [I sat on]
      - content: It stopped working a while ago.
        verdict: need_review
        reason: Neither the cause nor the date is given.
