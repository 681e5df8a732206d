"""What can be asked of a ledger. Each question has one file, in the folder of its subject; see question.py."""
