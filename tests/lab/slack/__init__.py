"""A stand-in for Slack, written from its Web API and Socket Mode documentation. docs/lab.md describes it."""
