"""Reads a document and brings Swagger 2.0 to OpenAPI 3.2 into one dialect."""
