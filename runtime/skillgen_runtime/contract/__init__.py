"""What a skill declares, and the envelope that it answers with. Nothing here does I/O."""
