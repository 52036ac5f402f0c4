"""The review page. Only its address, GET /review, is public; all below it may change."""
