"""Generate the Python stubs and the commented descriptor set from ``protos/``.

With ``--check``, change nothing: fail if the committed files are stale, or if buf finds fault with the
protos or a change that breaks the API of the ``main`` branch.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from google.api import annotations_pb2, field_behavior_pb2, httpbody_pb2
from google.protobuf import duration_pb2, empty_pb2, field_mask_pb2, struct_pb2, timestamp_pb2
from google.protobuf.descriptor import FileDescriptor
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from protovalidate._gen.buf.validate import validate_pb

ROOT = Path(__file__).resolve().parents[1]
PROTOS = ROOT / "protos"
CLIENT = ROOT / "clients" / "python"
DESCRIPTORS = Path("chronotalk/v1/descriptors.binpb")
VALIDATE = "buf/validate/validate.proto"
IMPORTED = (
    annotations_pb2,
    field_behavior_pb2,
    httpbody_pb2,
    duration_pb2,
    empty_pb2,
    field_mask_pb2,
    struct_pb2,
    timestamp_pb2,
)


def imported_descriptors() -> FileDescriptorSet:
    """What our protos import, taken from installed packages so that no registry is asked."""
    files: dict[str, bytes] = {}

    def add(file: FileDescriptor) -> None:
        for dependency in file.dependencies:
            add(dependency)
        files[file.name] = file.serialized_pb

    for module in IMPORTED:
        add(module.DESCRIPTOR)
    files[VALIDATE] = validate_pb.desc().proto.to_binary()
    descriptors = FileDescriptorSet()
    for serialized in files.values():
        descriptors.file.add().ParseFromString(serialized)
    return descriptors


def generate(out: Path) -> dict[Path, bytes]:
    imports = out / "imports.binpb"
    imports.write_bytes(imported_descriptors().SerializeToString())
    ours = sorted(PROTOS.glob("chronotalk/v1/*.proto"))
    with_services = [path for path in ours if "\nservice " in path.read_text()]

    def protoc(*arguments: object) -> None:
        command = [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTOS}", f"--descriptor_set_in={imports}"]
        subprocess.run([*command, *map(str, arguments)], check=True)

    protoc(f"--python_out={out}", f"--pyi_out={out}", VALIDATE, *ours)
    protoc(f"--grpc_python_out={out}", *with_services)
    protoc(f"--descriptor_set_out={out / DESCRIPTORS}", "--include_source_info", "--include_imports", *ours)

    generated = {DESCRIPTORS: (out / DESCRIPTORS).read_bytes()}
    for path in out.rglob("*.py*"):
        # The validation rules ship inside our package, so that we own no top-level name but ours.
        source = path.read_text().replace("from buf.validate import", "from chronotalk.v1 import")
        source = source.replace("'buf.validate.validate_pb2'", "'chronotalk.v1.validate_pb2'")
        generated[DESCRIPTORS.with_name(path.name)] = source.encode()
    return generated


def check_with_buf(scratch: Path) -> None:
    current = CLIENT / DESCRIPTORS
    scope = ["--config", str(PROTOS / "buf.yaml"), "--path", "chronotalk"]
    subprocess.run(["buf", "lint", current, *scope], check=True)
    released = subprocess.run(
        ["git", "show", f"main:{current.relative_to(ROOT)}"], capture_output=True, cwd=ROOT
    )
    if released.returncode == 0:
        (scratch / "released.binpb").write_bytes(released.stdout)
        subprocess.run(
            ["buf", "breaking", current, "--against", scratch / "released.binpb", *scope], check=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    with tempfile.TemporaryDirectory() as scratch:
        for name, content in generate(Path(scratch)).items():
            target = CLIENT / name
            if target.exists() and target.read_bytes() == content:
                continue
            if check:
                sys.exit(f"{name} is stale: run scripts/generate_stubs.py")
            target.write_bytes(content)
        if check:
            check_with_buf(Path(scratch))


if __name__ == "__main__":
    main()
