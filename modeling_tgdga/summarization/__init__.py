"""The summarization pipeline, its strategies, and bulk inference."""
