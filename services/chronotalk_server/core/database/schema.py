"""The tables. Times are seconds since the epoch; a change here needs a migration."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()

datasets = Table(
    "datasets",
    metadata,
    Column("name", Text, primary_key=True),
    Column("project", Text, nullable=False),
    Column("request_id", Text),
    Column("display_name", Text, nullable=False),
    Column("labels", JSON, nullable=False),
    Column("created", Double, nullable=False),
    Column("used", Double, nullable=False),
    # A deleted dataset keeps a bare row until no stage can still be writing under its prefix.
    Column("deleted", Double),
    Index("datasets_by_request", "project", "request_id", unique=True),
    Index("datasets_by_age", "project", "created"),
)

files = Table(
    "files",
    metadata,
    Column("dataset", Text, ForeignKey("datasets.name"), primary_key=True),
    Column("sha256", Text, primary_key=True),
    Column("filename", Text, primary_key=True),
    Column("size_bytes", BigInteger, nullable=False),
    Column("added", Double, nullable=False),
    Column("local_path", Text),
    Column("modified_ns", BigInteger),
)

analyses = Table(
    "analyses",
    metadata,
    Column("name", Text, primary_key=True),
    Column("project", Text, nullable=False),
    Column("dataset", Text, ForeignKey("datasets.name"), nullable=False),
    Column("request_id", Text),
    Column("request_digest", Text, nullable=False),
    Column("labels", JSON, nullable=False),
    Column("body", LargeBinary, nullable=False),  # an Analysis message, less what these columns hold
    Column(
        "files", LargeBinary, nullable=False
    ),  # a StageContext message with the files that the options name
    Column("state", Integer, nullable=False),
    # When it may next be claimed: the end of its lease, or of its wait for another try. Null once ended.
    Column("due", Double),
    Column("attempts", Integer, nullable=False),
    Column("interruptions", Integer, nullable=False),
    Column("crashes", Integer, nullable=False),
    Column("outage_since", Double),
    Column("created", Double, nullable=False),
    Column("started", Double),
    Column("claimed", Double),
    Column("ended", Double),
    Column("webhook_due", Double),  # null if there is nothing (more) to deliver
    Column("webhook_tries", Integer, nullable=False),
    Index("analyses_by_request", "project", "request_id", unique=True),
    Index("analyses_by_age", "project", "created"),
    Index("analyses_by_claim", "project", "claimed"),
    Index("analyses_by_dataset", "dataset"),
    Index("analyses_by_state", "state", "project"),
    Index("analyses_by_due", "due"),
    Index("analyses_by_webhook_due", "webhook_due"),
)

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Text, primary_key=True),
    Column("sha256", Text, nullable=False, unique=True),
    Column("project", Text, nullable=False),
    Column("role", Integer, nullable=False),
    Column("description", Text, nullable=False),
    Column("created", Double, nullable=False),
    Column("revoked", Double),
)

audit_log = Table(
    "audit_log",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("time", Double, nullable=False),
    Column("caller", Text, nullable=False),
    Column("project", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("resource", Text, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("request_id", Text, nullable=False),
    Index("audit_log_by_time", "project", "time"),
)
