"""The suite's Prometheus metrics."""

from prometheus_client import Counter, Gauge, Histogram

CALLS = Counter("chronotalk_rpc_calls", "Calls answered.", ["method", "code"])
CALL_SECONDS = Histogram("chronotalk_rpc_seconds", "Time to answer a call.", ["method"])
STAGES_RUNNING = Gauge("chronotalk_stages_running", "Stages at work in this process.", ["stage"])
ANALYSES_ENDED = Counter(
    "chronotalk_analyses_ended", "Analyses that this process ran to their end.", ["state"]
)
ANALYSES_QUEUED = Gauge("chronotalk_analyses_queued", "Analyses that wait for their turn, in all projects.")
WEBHOOKS = Counter("chronotalk_webhook_attempts", "Webhook deliveries tried.", ["outcome"])
