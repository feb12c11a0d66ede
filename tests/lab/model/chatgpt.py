"""ChatGPT's sign-in by device code. It has no public docs, so this follows the calls that OpenClaw makes."""

import base64
import json
import time

from lab.model.script import Json
from lab.model.wire import Request, Response, document

USER_CODE = "LABS-00001"
_SECONDS_TO_APPROVE = 2
_CLAIMS = {
    "exp": 4102444800,
    "https://api.openai.com/auth": {"chatgpt_account_id": "lab-account", "chatgpt_plan_type": "plus"},
    "https://api.openai.com/profile": {"email": "owner@example.org"},
}


def _part(value: Json) -> str:
    return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")


ACCESS_TOKEN = f"{_part({'alg': 'none'})}.{_part(_CLAIMS)}.lab-planted"


def user_code(_request: Request) -> Response:
    return document({"device_auth_id": str(time.time()), "user_code": USER_CODE, "interval": 1})


def approval(request: Request) -> Response:
    if time.time() < float(request.body["device_auth_id"]) + _SECONDS_TO_APPROVE:
        return document({"error": "authorization_pending"}, 403)
    return document({"authorization_code": "lab-code", "code_verifier": "lab-verifier"})


def tokens(request: Request) -> Response:
    if request.body.get("code") != "lab-code":
        return document({"error": "invalid_grant"}, 400)
    return document({"access_token": ACCESS_TOKEN, "refresh_token": "lab-planted-refresh", "expires_in": 864000})
