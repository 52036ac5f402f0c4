"""An optional local model that tidies spelling and grammar, and is not trusted to."""
