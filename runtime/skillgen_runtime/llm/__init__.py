"""Asking a language model. instructor and the providers' SDKs are imported on the first call."""
