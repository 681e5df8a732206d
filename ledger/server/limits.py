"""What the server takes at most. docs/api.md lists these with the limits of an event itself."""

HEADER_BYTES = 64 * 1024
BODY_BYTES = 8 * 1024 * 1024
FORM_BYTES = 64 * 1024  # of the console
UPLOAD_PATH = "/manage/upload"
UPLOAD_BYTES = 20 * 1024 * 1024  # of a file that an admin uploads there
UPLOAD_FORM_BYTES = UPLOAD_BYTES * 3 // 2  # room for such a file in base64
RESTORE_PATH = "/welcome/backup"  # whose file may have any size
BODY_SECONDS = 60  # for a body to arrive
EVENTS = 10_000  # in a batch, and in one commit
DEFAULT_PAGE = 1_000
PAGE = 10_000
WAIT_SECONDS = 60
WAITING_READS = 1_000  # of one key, on the feeds, for news
WAITING_WRITES = 1_000  # of one key
WAITING_BYTES = 8 * BODY_BYTES  # in the bodies of one key's waiting writes, and again of its dry runs
ALL_WAITING_BYTES = 4 * WAITING_BYTES
QUEUE_SECONDS = 30  # for a write to get its turn
RETRY_AFTER_SECONDS = 1
