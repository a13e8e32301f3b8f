"""Scoring over HTTP: what a request holds, batching across requests, and the web server."""
