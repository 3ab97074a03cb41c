"""One guard of a call in each module. `engine.pipeline` puts them in order."""
