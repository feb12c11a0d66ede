"""Serves the mirror's files. It fetches nothing."""

from pathlib import Path
from urllib.parse import unquote, urlsplit

from lab import web
from lab.settings import MIRROR, MIRROR_PORT


class Handler(web.Handler):
    def do_HEAD(self) -> None:
        self._send_headers()

    def do_GET(self) -> None:
        if path := self._send_headers():
            with path.open("rb") as file:
                self.connection.sendfile(file)

    def _send_headers(self) -> Path | None:
        path = (MIRROR / unquote(urlsplit(self.path).path).lstrip("/")).resolve()
        if path.is_dir():  # an npm package's URL is both its packument and the folder of its tarballs
            path /= "index.json"
        if not (path.is_relative_to(MIRROR.resolve()) and path.is_file()):
            self.begin(404, "text/plain", 0)
            return None
        self.begin(
            200, "application/json" if path.suffix == ".json" else "application/octet-stream", path.stat().st_size
        )
        return path


if __name__ == "__main__":
    web.serve(Handler, MIRROR_PORT)
