"""The reviewer's tools: exact checks, picking segments, and the review page."""
