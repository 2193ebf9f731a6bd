"""Runs one stage in this process, and stores its artifact under the digest of its request."""

import hashlib
import json
import time
from dataclasses import asdict
from typing import Any

from google.protobuf import json_format

from chronotalk.v1.stage_pb2 import Artifact, Note
from chronotalk_server.core.artifacts import FORMAT_VERSION, content_checksum, store_folder
from chronotalk_server.core.installation import versions
from chronotalk_server.core.scratch import scratch_folder
from chronotalk_server.core.settings import Settings
from chronotalk_server.core.stages import Stage
from chronotalk_server.core.store import ObjectStore
from chronotalk_server.methods.feedback import Notes, Progress


def artifact_prefix(stage: Stage, request: Any) -> str:
    """Where the answer to a request lives. It depends on what is computed, never on how or for whom."""
    context = request.context
    described = json_format.MessageToDict(request) | {
        "context": {
            "versions": [versions(), FORMAT_VERSION, stage.load().VERSION],
            "inputs": {name: content_checksum(artifact) for name, artifact in context.inputs.items()},
            "files": {option: [file.filename, file.sha256] for option, file in context.files.items()},
        }
    }
    digest = hashlib.sha256(json.dumps(described, sort_keys=True).encode()).hexdigest()
    return f"{context.prefix}/{stage.name}/{digest[:32]}"


def execute(
    stage: Stage, request: Any, settings: Settings, store: ObjectStore, progress: Progress, notes: Notes
) -> Artifact:
    """The stage adds to `notes` as it goes, so that a caller can show its warnings before it ends."""
    from chronotalk_server.core.workspace import Workspace  # brings pandas, which a gateway never needs

    started = time.perf_counter()
    prefix = artifact_prefix(stage, request)
    with scratch_folder(settings.home) as scratch:
        work = Workspace(settings, store, request.context, prefix, scratch, progress, notes)
        work.check_files_unchanged()
        stage.load().stage(request, work)
        work.check_files_unchanged()
        progress(1, 1)  # a stage that was cancelled stores nothing
        artifact = Artifact(
            stage=stage.name,
            prefix=prefix,
            notes=[Note(**asdict(note)) for note in work.notes],
            summary_json=json.dumps(work.summary, default=lambda value: value.tolist()),
            seconds=time.perf_counter() - started,
        )
        store_folder(store, work.folder, artifact)
        work.drop_checkpoint()
    return artifact
