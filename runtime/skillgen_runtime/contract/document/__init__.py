"""A second reading of an OpenAPI document, from which the generated tests take what they expect.

It shares no code with the generator's reading or with the runtime's encoder, so that it does not share their mistakes.
"""
