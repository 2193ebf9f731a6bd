import base64
import hashlib
import hmac
import json

import pytest

from chronotalk.errors import ChronotalkError
from chronotalk_server.core.database.schema import analyses
from tests.platform.receiver import receiving
from tests.servers import wait_until
from tests.studies import OPTIONS

SECRET = "a secret that the receiver shares"


def allowing(*receivers):
    return {"lab": {"webhook_origins": [receiver.origin for receiver in receivers], "webhook_secret": SECRET}}


def submit(client, study, uri, **options):
    return client.submit(study, "trajectory", webhook_uri=uri, report=False, **OPTIONS | options)


def wait_until_settled(runtime):
    def nothing_is_due():
        with runtime.database.transaction() as transaction:
            return not transaction.execute(analyses.select().where(analyses.c.webhook_due.is_not(None))).all()

    wait_until(nothing_is_due)


@pytest.mark.parametrize(("edge_key", "state"), [("edge", "STATE_SUCCEEDED"), ("absent", "STATE_FAILED")])
def test_the_end_of_an_analysis_is_posted_once_and_signed(serving, study, edge_key, state):
    with receiving() as lims, serving(projects=allowing(lims)) as (runtime, connect):
        job = submit(
            connect(), study, f"{lims.origin}/done?run=7", edge_key=edge_key, labels={"sample": "S-17"}
        )
        wait_until_settled(runtime)

    (delivery,) = lims.deliveries
    body, headers = json.loads(delivery.body), delivery.headers
    assert (body["name"], body["state"], body["labels"]) == (job.name, state, {"sample": "S-17"})
    assert delivery.path == "/done?run=7"
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + delivery.body
    signature = base64.b64encode(hmac.new(SECRET.encode(), signed, hashlib.sha256).digest()).decode()
    assert headers["webhook-signature"] == f"v1,{signature}"


def test_a_delivery_is_tried_again_under_the_same_id_even_after_a_restart(serving, study, database_url):
    with receiving([500, 429]) as lims:
        with serving(projects=allowing(lims), database_url=database_url) as (_, connect):
            submit(connect(), study, lims.origin)
            wait_until(lambda: lims.deliveries)
        with serving(projects=allowing(lims), database_url=database_url) as (runtime, _):
            wait_until_settled(runtime)

    assert len(lims.deliveries) == 3
    assert len({delivery.headers["webhook-id"] for delivery in lims.deliveries}) == 1


def test_a_redirect_is_a_failure_and_is_not_followed(serving, study):
    with (
        receiving() as elsewhere,
        receiving([307], location=elsewhere.origin) as lims,
        serving(projects=allowing(lims, elsewhere)) as (runtime, connect),
    ):
        submit(connect(), study, lims.origin)
        wait_until_settled(runtime)

    assert (len(lims.deliveries), len(elsewhere.deliveries)) == (2, 0)


def test_only_an_origin_listed_for_the_project_is_accepted(serving, study):
    with receiving() as listed, receiving() as unlisted, serving(projects=allowing(listed)) as (_, connect):
        for project, uri in [
            ("lab", unlisted.origin),
            ("lab", f"{unlisted.origin}/{listed.origin}"),
            ("lab", f"{listed.origin}@{unlisted.origin.removeprefix('http://')}"),
            ("lab", listed.origin.replace("http:", "https:")),
            ("other", listed.origin),
        ]:
            with pytest.raises(ChronotalkError) as raised:
                submit(connect(project), study, uri)
            assert raised.value.reason == "WEBHOOK_NOT_ALLOWED"


def test_an_origin_that_is_taken_off_the_list_gets_no_more_tries(serving, study):
    def tries():
        with runtime.database.transaction() as transaction:
            return transaction.execute(analyses.select()).one().webhook_tries

    with receiving([500] * 9) as lims:
        with serving(projects=allowing(lims)) as (_, connect):
            submit(connect(), study, lims.origin)
            wait_until(lambda: lims.deliveries)
        delivered = len(lims.deliveries)
        with serving() as (runtime, _):
            wait_until(lambda: tries() > delivered)

    assert len(lims.deliveries) == delivered
