"""Imports from a bucket, deletion and retention."""

import io
import time

import pytest
import sqlalchemy as sa

from chronotalk.errors import ChronotalkError
from chronotalk_server.core.database.schema import analyses, datasets, files, metadata
from chronotalk_server.datasets import deletion
from tests.studies import OPTIONS, write_planted_study

DAY = 86_400


@pytest.fixture
def bucket(minio):
    return minio.new_bucket()


def analyse(client, data, **options):
    return client.submit(data, "trajectory", report=False, **OPTIONS, **options).wait()


def rows(runtime):
    with runtime.database.transaction() as transaction:
        return [row for table in metadata.sorted_tables for row in transaction.execute(table.select())]


def age_everything(runtime, seconds):
    with runtime.database.transaction() as transaction:
        for column in (datasets.c.used, datasets.c.deleted, analyses.c.ended):
            transaction.execute(sa.update(column.table).values({column: column - seconds}))


def test_an_imported_object_gives_what_its_upload_gives(serving, minio, bucket, study):
    minio.client.fput_object(bucket, "lab/run 1/study.h5ad", str(study))
    projects = {"lab": {"import_prefixes": [f"s3://{bucket}/lab"]}}

    with serving(**minio.settings(bucket), projects=projects) as (_, connect):
        client = connect()
        imported = analyse(client, f"s3://{bucket}/lab/run 1/study.h5ad").query("cells")
        assert imported.equals(analyse(client, study).query("cells"))
        assert len(imported) == 300
        with pytest.raises(ChronotalkError, match="There is no object"):
            analyse(client, f"s3://{bucket}/lab/absent.h5ad")


def test_an_object_that_the_server_may_not_read_is_not_worth_a_retry(serving, minio, bucket):
    stranger = minio.settings(bucket) | {"s3_secret_key": "wrong", "store": ""}
    projects = {"lab": {"import_prefixes": [f"s3://{bucket}"]}}

    with serving(**stranger, projects=projects) as (_, connect), pytest.raises(ChronotalkError) as raised:
        analyse(connect(), f"s3://{bucket}/study.h5ad")

    assert "may not read" in str(raised.value)
    assert not raised.value.retryable


def test_nothing_outside_the_projects_own_prefixes_is_imported(serving, minio, bucket, study):
    for key in ("lab/study.h5ad", "laboratory/study.h5ad", "other/study.h5ad"):
        minio.client.fput_object(bucket, key, str(study))
    projects = {
        "lab": {"import_prefixes": [f"s3://{bucket}/lab"]},
        "core": {"import_prefixes": [f"s3://{bucket}/"]},
    }

    with serving(**minio.settings(bucket), projects=projects) as (runtime, connect):
        analyse(connect("private"), study)
        private = next(key for key in minio.keys(bucket) if "/files/" in key)
        for project, key in [
            ("lab", "other/study.h5ad"),
            ("lab", "laboratory/study.h5ad"),
            ("lab", "lab/../other/study.h5ad"),
            ("unlisted", "lab/study.h5ad"),
            ("core", private),
        ]:
            with pytest.raises(ChronotalkError) as raised:
                analyse(connect(project), f"s3://{bucket}/{key}")
            assert raised.value.reason == "IMPORT_NOT_ALLOWED"
        with runtime.database.transaction() as transaction:
            assert len(transaction.execute(files.select()).all()) == 1


def test_deleting_a_dataset_leaves_nothing_of_it_and_all_of_its_neighbour(
    serving, minio, bucket, database_url, study, tmp_path
):
    doomed_study, _ = write_planted_study(tmp_path, seed=1)
    with serving(**minio.settings(bucket), database_url=database_url) as (runtime, connect):
        client = connect()
        kept = analyse(client, study)
        keys_before, rows_before = minio.keys(bucket), rows(runtime)
        doomed = analyse(client, doomed_study, labels={"patient": "confidential"})
        assert len(minio.keys(bucket)) == 2 * len(keys_before)

        client.delete_dataset(doomed.analysis.dataset)

        assert minio.keys(bucket) == keys_before
        assert "confidential" not in str(rows(runtime))
        with pytest.raises(ChronotalkError, match="does not exist"):
            doomed.refresh()
        assert len(kept.query("cells")) == 300
        assert not analyse(client, doomed_study).analysis.stages[0].reused
        assert set(map(str, rows_before)) <= set(map(str, rows(runtime)))


def test_what_a_stage_writes_just_after_a_deletion_is_swept_away(serving, minio, bucket, study):
    with serving(**minio.settings(bucket)) as (runtime, connect):
        client = connect()
        dataset = analyse(client, study).analysis.dataset
        client.delete_dataset(dataset)
        minio.client.put_object(bucket, f"store/{dataset}/matrix/late", io.BytesIO(b"late"), 4)
        age_everything(runtime, deletion.LATE_WRITE_SECONDS + 1)

        deletion.sweep(runtime)

        assert (minio.keys(bucket), rows(runtime)) == ([], [])


def test_a_deletion_that_meets_an_outage_of_the_store_is_finished_later(serving, minio, bucket, study):
    with serving(**minio.settings(bucket)) as (runtime, connect):
        client = connect()
        dataset = analyse(client, study).analysis.dataset
        minio.stop()
        try:
            for _ in range(2):
                with pytest.raises(ChronotalkError, match="object store"):
                    client.delete_dataset(dataset)
        finally:
            minio.start()

        with pytest.raises(ChronotalkError, match="does not exist"):
            client.delete_dataset(dataset)

        assert minio.keys(bucket) == []
        assert not list(runtime.settings.home.glob("scratch/*"))


@pytest.mark.parametrize(("retention_days", "survives"), [(None, True), (31, True), (29, False)])
def test_a_dataset_lasts_for_the_retention_after_its_last_use(
    serving, database_url, study, retention_days, survives
):
    with serving(database_url=database_url, retention_days=retention_days) as (runtime, connect):
        client = connect()
        analyse(client, study)
        age_everything(runtime, 20 * DAY)
        analyse(client, study)
        age_everything(runtime, 30 * DAY)

        deletion.sweep(runtime)

        stored = [path for path in (runtime.settings.home / "artifacts").rglob("*") if path.is_file()]
        assert [bool(list(client.datasets())), bool(list(client.jobs())), bool(stored)] == [survives] * 3


def test_retention_spares_a_dataset_whose_analysis_has_not_ended(serving, study):
    with serving(retention_days=1) as (runtime, connect):
        client = connect()
        analyse(client, study)
        age_everything(runtime, 2 * DAY)
        with runtime.database.transaction() as transaction:
            transaction.execute(analyses.update().values(ended=None, due=time.time() + DAY))

        deletion.sweep(runtime)

        assert len(list(client.datasets())) == 1
