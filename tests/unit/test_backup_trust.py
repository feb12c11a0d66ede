"""Which archives a restore trusts, and how it opens them."""

from __future__ import annotations

import shutil
from pathlib import Path

import pytest
from ansible_collections.clawfleet.sandbox.plugins.module_utils._archive import age, programs, reader, signature
from ansible_collections.clawfleet.sandbox.plugins.module_utils._archive.rclone import Remote
from ansible_collections.clawfleet.sandbox.plugins.module_utils._archive.unpacker import unpack
from ansible_collections.clawfleet.sandbox.plugins.module_utils._core.errors import HostError
from ansible_collections.clawfleet.sandbox.plugins.module_utils._gateway import backup_job as job
from ansible_collections.clawfleet.sandbox.plugins.module_utils._system.host import ROOT, Host
from ansible_collections.clawfleet.sandbox.plugins.modules import backup_timer, host_restore
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run import backup_store as store
from ansible_collections.clawfleet.sandbox.plugins.plugin_utils._run.backup_signers import Signers

from .backup_support import CANARY, SERIES, needs_programs, server_in
from .support import PUBLIC_KEY

pytestmark = needs_programs
LATER = "fleet.gw.20990101T000000Z.tar.gz.age"
FORMAT_1 = Path(__file__).with_name("data") / "format-1.tar.gz"


@pytest.fixture
def server(tmp_path, monkeypatch, run_module):
    server = server_in(tmp_path, monkeypatch)
    server.signers.keep(run_module(backup_timer, **server.options())["signing_key"])
    assert job.run() == 0
    return server


@pytest.fixture
def archive(server):
    return SERIES.within(server.remote)[0]


def verify(server, archive):
    return store.verified_manifest(archive, server.signers, server.identity)


def rename(archive, name):
    Path(f"{archive}.sig").rename(archive.with_name(f"{name}.sig"))
    return archive.rename(archive.with_name(name))


def test_an_archive_goes_from_the_remote_to_its_host_without_the_owners_key(server):
    fetched = store.fetched(Remote.of({"type": "local", "path": str(server.remote)}), SERIES, None)
    seal, copy = verify(server, fetched)["seal"], server.root / "copy"
    key = store.encrypt_anew(fetched, server.identity, copy)
    assert reader.read(str(copy), identities=key)["seal"] == seal
    with pytest.raises(HostError, match="no identity matched"):
        reader.read(str(fetched), identities=key)
    shutil.rmtree(server.workspaces)
    roots = [str(server.workspaces)]
    unpack(Host(), str(copy), roots, heir=lambda _: ROOT, make_way=lambda: None, keep_old=(), identities=key)
    assert (server.workspaces / "notes").read_text() == CANARY


def test_a_host_takes_only_the_archive_that_was_verified(server, run_module):
    result = run_module(host_restore, name="vps", src=str(FORMAT_1), manifest={"seal": "another"}, check=True)
    assert "not the archive that was verified" in result["msg"]


def test_a_cut_one_is_refused_before_it_is_decrypted(server, archive, monkeypatch):
    archive.write_bytes(archive.read_bytes()[:-1])
    monkeypatch.setattr(age, "decrypting", None)
    with pytest.raises(HostError, match=r"is not what fleet\.gw signed"):
        verify(server, archive)


def test_an_old_one_under_a_new_name_is_refused(server, archive):
    with pytest.raises(HostError, match=r"is not what fleet\.gw signed"):
        verify(server, rename(archive, LATER))


def test_another_host_of_the_fleet_cannot_sign_for_this_one(server, archive):
    server.signers.path.write_text(server.signers.path.read_text().replace("fleet.gw ", "fleet.other "))
    with pytest.raises(HostError, match=r"has no key of fleet\.gw"):
        verify(server, archive)
    server.signers.keep(PUBLIC_KEY)
    with pytest.raises(HostError, match=r"is not what fleet\.gw signed"):
        verify(server, archive)


def test_a_new_key_is_trusted_only_once_it_is_kept_and_the_old_one_stays(server, archive, run_module, capsys):
    Path(signature.KEY_PATH).unlink()
    key = run_module(backup_timer, **server.options())["signing_key"]
    job.run()
    newest = SERIES.within(server.remote)[1]
    with pytest.raises(HostError, match="someone else made it"):
        verify(server, newest)
    server.signers.keep(key)
    server.signers.keep(key)
    assert len(server.signers.keys()) == 2
    assert verify(server, newest)["name"] == verify(server, archive)["name"] == "gw"


def test_without_its_signature_no_name_or_format_gets_one_in(server, archive):
    Path(f"{archive}.sig").unlink()
    plain = Path(shutil.copy(FORMAT_1, archive.with_name(LATER)))
    for unsigned in (plain, archive, Path(shutil.copy(archive, server.root / "old.tar.gz"))):
        with pytest.raises(HostError, match="is not signed"):
            verify(server, unsigned)


def test_a_plain_one_that_is_newer_than_signed_ones_must_be_asked_for(server, archive):
    plain = Path(shutil.copy(FORMAT_1, archive.with_name(LATER.removesuffix(".age"))))
    with pytest.raises(HostError, match="restore_file"):
        store.choose(server.remote, SERIES, signing=True)
    assert store.choose(plain, SERIES, signing=True) == store.choose(server.remote, SERIES) == plain
    remote = Remote.of({"type": "local", "path": str(server.remote)})
    with pytest.raises(HostError, match=f"Its newest are {archive.name}"):
        store.fetched(remote, SERIES, plain.name)
    archive.unlink()
    assert store.choose(server.remote, SERIES, signing=True) == plain


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_that_windows_saved_work(server, archive, encoding):
    server.identity.write_text(server.identity.read_text(), encoding, newline="\r\n")
    server.signers.path.write_text(server.signers.path.read_text().split("\n", 2)[2].rstrip(), "utf-8-sig")
    server.signers.keep(PUBLIC_KEY)
    assert len(server.signers.keys()) == 2
    assert verify(server, archive)["name"] == "gw"


def test_a_missing_or_wrong_identity_is_named_and_never_shown(server, archive):
    (wrong := server.root / "wrong").write_text(age.new_pair().identity)
    for identity, said in (
        (None, "-e restore_identity="),
        (server.root / "absent", "cannot be read"),
        (server.signers.path, "has no line that starts with"),
        (Path(server.owner.identity), "not be the key itself"),
        (wrong, "no identity matched"),
    ):
        with pytest.raises(HostError, match=said) as raised:
            store.verified_manifest(archive, server.signers, identity)
        assert not age.IDENTITY.search(str(raised.value))


@pytest.mark.parametrize("missing", ["age", "rclone"])
def test_a_program_that_the_controller_lacks_is_named(server, monkeypatch, missing):
    which = shutil.which
    monkeypatch.setattr(
        programs.shutil, "which", lambda name, path: None if name == missing else which(name, path=path)
    )
    with pytest.raises(HostError, match=f"{missing} is not installed on .*apt install {missing}"):
        verify(server, store.fetched(Remote.of({"type": "local", "path": str(server.remote)}), SERIES, None))


def test_a_host_cannot_write_a_line_for_another(tmp_path):
    signers = Signers(tmp_path / "signers.txt", "fleet.gw")
    with pytest.raises(HostError, match="signing key must be"):
        signers.keep(f"{PUBLIC_KEY}\nfleet.other {PUBLIC_KEY}")
    with pytest.raises(HostError, match=r"Set fleet_backups\.signers"):
        Signers(tmp_path / "absent/signers.txt", "fleet.gw").keep(PUBLIC_KEY)
    assert list(tmp_path.iterdir()) == []
