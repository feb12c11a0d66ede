"""What goes into the images of a skill and of its proxy."""

from __future__ import annotations

from ...module_utils._sandbox.egress_proxy import LOG_FORMAT, PAGES, QUIET, access_rules
from .request import Request

PROXY_PORT = 3128
PROXY_IS_READY = ("bash", "-c", f": </dev/tcp/127.0.0.1/{PROXY_PORT}")
_SHELLS = " ".join(f"/bin/{name}" for name in ("sh", "ash", "bash", "rbash", "dash", "busybox"))
_PAGES_FOLDER = "/etc/squid/pages"


def skill_files(request: Request) -> dict[str, str]:
    uid, gid = request.uid, request.gid
    no_shell = "" if request.profile.shell else f"RUN rm -f {_SHELLS}\n"
    # adduser takes other options on Alpine than on Debian, and the base may have a user with this uid.
    return {
        "Dockerfile": f"""FROM {request.image}
USER root
RUN sed -i -e '/^openclaw:/d' -e '/^[^:]*:[^:]*:{uid}:/d' /etc/passwd \\
 && echo 'openclaw:x:{uid}:{gid}::/tmp:/bin/sh' >> /etc/passwd
{no_shell}WORKDIR /workspace
USER openclaw
ENTRYPOINT []
CMD ["node"]
"""
    }


def proxy_files(request: Request) -> dict[str, str]:
    return {
        "Dockerfile": f"""FROM {request.proxy_image}
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends squid \\
 && rm -rf /var/lib/apt/lists/* && mkdir {_PAGES_FOLDER} \\
 && for page in {" ".join(PAGES)}; do \\
      echo 'Denied: %H:%p is not in skill_domains, or is a private address.' > {_PAGES_FOLDER}/$page; done
COPY squid.conf /etc/squid/squid.conf
RUN chmod 644 /etc/squid/squid.conf
USER proxy
ENTRYPOINT []
CMD ["/usr/sbin/squid", "-N"]
""",
        "squid.conf": f"""http_port {PROXY_PORT}
{access_rules(subnet="all", entries=request.domains, own=())}
error_directory {_PAGES_FOLDER}
{LOG_FORMAT}access_log stdio:/dev/stdout logformat=brief
{QUIET}""",
    }
