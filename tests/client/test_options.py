import subprocess
import sys

import protovalidate

from chronotalk.comments import comment
from chronotalk.options import OPTIONS
from chronotalk.v1.options_pb2 import Options
from chronotalk_server.core.stages import STAGES


def test_option_names_are_unique_across_groups():
    assert len(OPTIONS) == sum(len(group.message_type.fields) for group in Options.DESCRIPTOR.fields)


def test_every_option_has_help_and_a_default_that_keeps_its_own_rules():
    defaults = Options()
    for option in OPTIONS.values():
        assert comment(option.field.full_name), option.name
        if option.default is not None:
            option.set(defaults, option.default)

    assert protovalidate.collect_violations(defaults) == []


def test_every_field_of_a_stages_request_is_something_that_gets_filled_in():
    known = {*OPTIONS, *Options.DESCRIPTOR.fields_by_name, "context", "goal", "describe", "allow_negative"}

    for stage in STAGES.values():
        if stage.name != "results":
            assert set(stage.request_type.DESCRIPTOR.fields_by_name) <= known


def test_help_loads_no_heavy_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "chronotalk", "--help"], capture_output=True, text=True
    )

    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"numpy", "pandas", "grpc", "sqlalchemy", "pydantic"}
