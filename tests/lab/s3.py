"""A real S3 server, SeaweedFS, with a bucket to which the hosts' key can only add. Scenarios that need it start it."""

import json
import os
from pathlib import Path

from lab import conda, network
from lab.cache import once
from lab.daemon import Daemon
from lab.settings import CACHE, ROUTER, STATE
from lab.util import call, succeeds, wait_for, write

VERSION = "4.18"
PORT = 8333
BUCKET = "backups"
# Amazon counts the last three as part of the first, and SeaweedFS does not.
_ADDING = ["s3:PutObject", "s3:CreateMultipartUpload", "s3:UploadPart", "s3:CompleteMultipartUpload"]
# By name, what each key may do with the bucket.
RIGHTS = {"adder": _ADDING, "reader": ["s3:GetObject", "s3:ListBucket"], "owner": ["s3:*"]}
_PREFIX, _FOLDER = CACHE / "seaweedfs", STATE / "s3"
_IDENTITIES, _POLICIES = _FOLDER / "identities.json", _FOLDER / "policies.json"
DAEMON = Daemon(
    "s3",
    (
        *(
            _PREFIX / "bin/weed",
            "-logtostderr",
            "server",
            f"-dir={_FOLDER}",
            "-ip=127.0.0.1",
            "-master.telemetry=false",
        ),
        *("-master.volumeSizeLimitMB=1024", "-volume.max=16", "-volume.preStopSeconds=0"),
        *("-s3", f"-s3.ip.bind={ROUTER}", f"-s3.port={PORT}", "-s3.port.iceberg=0"),
        *(f"-s3.config={_IDENTITIES}", f"-s3.iam.config={_POLICIES}"),
        *(f"-s3.localSocket={_FOLDER}/s3.sock", f"-filer.localSocket={_FOLDER}/filer.sock"),
    ),
    lambda: succeeds(*network.ENTER, "socat", "-u", "/dev/null", f"TCP:{ROUTER}:{PORT}"),
)


def remote(key: str) -> dict[str, str]:
    """rclone's options for one of the keys in RIGHTS."""
    access = {"access_key_id": f"lab-planted-{key}-id", "secret_access_key": f"lab-planted-{key}-secret"}
    return {"type": "s3", "provider": "SeaweedFS", "endpoint": f"http://{ROUTER}:{PORT}", **access}


def environment() -> dict[str, str]:
    """It gives rclone a remote for each key, under the key's name."""
    options = {f"RCLONE_CONFIG_{key}_{name}".upper(): value for key in RIGHTS for name, value in remote(key).items()}
    # With a bundle, which some machines set for their proxy, Debian's rclone does not start.
    return {**options, "RCLONE_CONFIG": os.devnull, "AWS_CA_BUNDLE": ""}


def rclone(*arguments: str | Path) -> str:
    return call(*network.ENTER, "rclone", "--retries=1", *arguments, env=environment())


def _identities() -> dict[str, object]:
    keys = {name: remote(name) for name in RIGHTS}
    pairs = {
        name: {"accessKey": key["access_key_id"], "secretKey": key["secret_access_key"]} for name, key in keys.items()
    }
    return {"identities": [{"name": name, "credentials": [pairs[name]], "policyNames": [name]} for name in RIGHTS]}


def _policies() -> dict[str, object]:
    def document(actions: list[str]) -> dict[str, object]:
        resources = [f"arn:aws:s3:::{BUCKET}", f"arn:aws:s3:::{BUCKET}/*"]
        return {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": actions, "Resource": resources}]}

    policies = [{"name": name, "document": document(actions)} for name, actions in RIGHTS.items()]
    return {"policy": {"defaultEffect": "Deny"}, "policies": policies}


def start() -> None:
    """It keeps what it was given until the lab is replaced."""
    once("seaweedfs", lambda: conda.install(f"seaweedfs =={VERSION}", _PREFIX), VERSION)
    write(_IDENTITIES, json.dumps(_identities()))
    write(_POLICIES, json.dumps(_policies()))
    DAEMON.start()
    settings = (f"{name}={value}" for name, value in environment().items())
    probe = (*network.ENTER, "env", *settings, "rclone", "--retries=1", "touch", f"owner:{BUCKET}/ready")
    wait_for("the S3 server to take a file", lambda: succeeds(*probe), pause=1)
