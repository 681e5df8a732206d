"""Webhooks, which push the feed of corrections. A server sends them: see ledger/server/webhook_sender.py."""
